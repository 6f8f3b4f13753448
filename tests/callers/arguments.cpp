/* Names, codes and wrong arguments, from C++. The model is tests/models.py's "mixed". */
#include <ffnn/ffnn.h>

#include <cassert>
#include <string>

static bool refused(ffnn_status status, const char *reason)
{
    return status == FFNN_BAD_INPUT &&
           std::string(ffnn_last_error()).find(reason) != std::string::npos;
}

int main(int, char **argv)
{
    enum { PLAIN, FLAG = 5, METAL, INPUTS = 8, OUTPUTS = 3 };
    ffnn_model *model = nullptr;
    double code = 9, x[INPUTS] = {}, y[OUTPUTS * INPUTS];
    assert(refused(ffnn_model_load(nullptr, &model), "needs a path"));
    assert(refused(ffnn_model_load(argv[1], nullptr), "needs a path"));
    assert(refused(ffnn_model_load(argv[2], &model), "is damaged") && !model);
    assert(refused(ffnn_model_predict(model, x, 1, y), "no model"));
    assert(ffnn_model_inputs(model) == 0 && !ffnn_model_output_name(model, 0));
    ffnn_model_free(model);

    assert(ffnn_model_load(argv[1], &model) == FFNN_OK);
    assert(ffnn_model_inputs(model) == INPUTS && ffnn_model_outputs(model) == OUTPUTS);
    assert(ffnn_model_input_name(model, METAL) == std::string("metal"));
    assert(ffnn_model_output_name(model, 2) == std::string("mid"));
    assert(!ffnn_model_input_name(model, INPUTS) && !ffnn_model_output_name(model, OUTPUTS));
    assert(ffnn_model_category_code(model, METAL, "zinc", &code) == FFNN_OK && code == 2);
    assert(ffnn_model_category_code(model, METAL, "gold", &code) == FFNN_OK && code == -1);
    assert(ffnn_model_category_code(model, FLAG, "TRUE", &code) == FFNN_OK && code == 1);
    assert(refused(ffnn_model_category_code(model, FLAG, "maybe", &code), "0 or 1"));
    assert(refused(ffnn_model_category_code(model, PLAIN, "zinc", &code), "not a category"));
    assert(refused(ffnn_model_category_code(model, INPUTS, "zinc", &code), "one of its inputs"));
    assert(refused(ffnn_model_predict(model, nullptr, 1, y), "NULL"));
    assert(refused(ffnn_model_jacobian(model, x, 1, nullptr), "NULL"));
    assert(ffnn_model_predict_f32(model, nullptr, 0, nullptr) == FFNN_OK);
    assert(ffnn_model_jacobian(model, nullptr, 0, nullptr) == FFNN_OK);
    ffnn_model_free(model);
}
