/* Predicts one row: predict MODEL VALUE...  A value is a number, "nan" or a category's name. */
#include <ffnn/ffnn.h>
#include <stdio.h>
#include <stdlib.h>

static void check(ffnn_status status)
{
    if (status != FFNN_OK) {
        fprintf(stderr, "%s\n", ffnn_last_error());
        exit(1);
    }
}

int main(int argc, char **argv)
{
    ffnn_model *model;
    check(ffnn_model_load(argv[1], &model));
    size_t inputs = ffnn_model_inputs(model), outputs = ffnn_model_outputs(model);
    check(ffnn_model_check_shapes(model, (size_t)argc - 2, 1, outputs, 1));

    double x[inputs], y[outputs];
    for (size_t i = 0; i < inputs; i++)
        if (ffnn_model_category_code(model, i, argv[2 + i], &x[i]) != FFNN_OK)
            x[i] = strtod(argv[2 + i], NULL); /* this input has no categories */
    check(ffnn_model_predict(model, x, 1, y));
    for (size_t i = 0; i < outputs; i++)
        printf("%s %.9g\n", ffnn_model_output_name(model, i), y[i]);

    ffnn_model_free(model);
    return 0;
}
