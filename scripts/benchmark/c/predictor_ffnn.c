/* predictor.h over libffnn. */
#include "predictor.h"

#include <ffnn/ffnn.h>
#include <omp.h>

static ffnn_model *model;

void predictor_open(const char *path, int threads)
{
    omp_set_num_threads(threads);
    if (ffnn_model_load(path, &model) != FFNN_OK)
        fail(ffnn_last_error());
}

void *predictor_bind(batch rows)
{
    if (rows.inputs != ffnn_model_inputs(model) || rows.outputs != ffnn_model_outputs(model))
        fail("the model has other numbers of inputs or outputs");
    batch *bound = allocate(1, sizeof *bound);
    *bound = rows;
    return bound;
}

void predictor_run(void *bound)
{
    const batch *rows = bound;
    if (ffnn_model_predict_f32(model, rows->x, rows->rows, rows->y) != FFNN_OK)
        fail(ffnn_last_error());
}
