/* predictor.h over libffnn. With -DCOPIES=K it loads the model K times, and asks each in turn. */
#include "predictor.h"

#include <ffnn/ffnn.h>
#include <omp.h>

#ifndef COPIES
#define COPIES 1
#endif

static ffnn_model *models[COPIES];

void predictor_open(const char *path, int threads)
{
    omp_set_num_threads(threads);
    for (int i = 0; i < COPIES; i++)
        if (ffnn_model_load(path, &models[i]) != FFNN_OK)
            fail(ffnn_last_error());
}

void *predictor_bind(batch rows)
{
    if (rows.inputs != ffnn_model_inputs(*models) || rows.outputs != ffnn_model_outputs(*models))
        fail("the model has other numbers of inputs or outputs");
    batch *bound = allocate(1, sizeof *bound);
    *bound = rows;
    return bound;
}

void predictor_run(void *bound)
{
    const batch *rows = bound;
    for (int i = 0; i < COPIES; i++)
        if (ffnn_model_predict_f32(models[i], rows->x, rows->rows, rows->y) != FFNN_OK)
            fail(ffnn_last_error());
}
