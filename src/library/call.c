/* A library call's way through a model. */
#include "library/call.h"

#include <stdlib.h>
#include <string.h>

#include "base/threads.h"
#include "predict/predictor.h"

enum {
    MOST_LEFT_OVER = 2,     /* rows past a whole vector, that cost less one at a time */
    STACK_BYTES = 256 << 10 /* of scratch; only a huge network needs the heap */
};

/* Returns false if there was no memory. */
static bool run_each(const row_predictor *p, const prediction *job, range rows, bool differentiates)
{
    size_t size = row_scratch_size(p, differentiates);
    _Alignas(CACHE_LINE) double stack[size <= STACK_BYTES ? size / sizeof(double) : 1];
    void *heap = NULL;
    if (size > STACK_BYTES && posix_memalign(&heap, CACHE_LINE, size))
        return false;
    uint64_t mode = float_mode_enter();
    (differentiates ? row_differentiate : row_predict)(p, job, rows, heap ? heap : stack);
    float_mode_restore(mode);
    free(heap);
    return true;
}

static status predict_together(const row_predictor *by_row, const prediction *job)
{
    predictor p;
    status s = predictor_start_for(&p, by_row->model, by_row->kernels, threads_allowed(), job);
    if (s == STATUS_OK)
        predictor_run(&p, job);
    predictor_free(&p);
    return s;
}

/* By its bits, since comparing a NaN may trap in the caller's mode. */
static bool is_finite(const prediction *job, size_t i)
{
    const uint64_t double_exponent = 0x7ffULL << 52;
    const uint32_t float_exponent = 0xffU << 23;
    uint64_t wide = 0;
    uint32_t narrow = 0;
    if (job->outputs)
        memcpy(&wide, &job->outputs[i], sizeof wide);
    else
        memcpy(&narrow, &job->outputs_f32[i], sizeof narrow);
    return (~wide & double_exponent) && (~narrow & float_exponent);
}

static ffnn_status check_results(const prediction *job, size_t per_row)
{
    for (size_t i = 0; i < job->count * per_row; i++)
        if (!is_finite(job, i))
            return FAIL_AS(FFNN_BAD_ROW,
                           "row %zu of %zu has no finite result: a value is infinite, far too "
                           "large, outside its transform's range, or NaN where training had none "
                           "missing",
                           i / per_row + 1, job->count);
    return FFNN_OK;
}

ffnn_status call_predict(const row_predictor *p, const prediction *job)
{
    size_t left_over = job->count % p->kernels->lanes;
    prediction together = *job;
    together.count -= job->count <= CALL_FEW_ROWS   ? job->count
                      : left_over <= MOST_LEFT_OVER ? left_over
                                                    : 0;
    status s = together.count ? predict_together(p, &together) : STATUS_OK;
    if (s == STATUS_OK && !run_each(p, job, (range){together.count, job->count}, false))
        s = FAIL("out of memory");
    ffnn_status result = s ? (ffnn_status)s : check_results(job, model_outputs(p->model));
    if (result || !job->deviations)
        return result;
    return check_results(&(prediction){job->count, .outputs = job->deviations},
                         model_outputs(p->model));
}

ffnn_status call_differentiate(const row_predictor *p, const prediction *job)
{
    size_t outputs = model_outputs(p->model), parts = 1;
    bool done = true;
    if (job->count > CALL_FEW_ROWS)
        parts = predictor_useful_threads(p->model, threads_allowed(), job->count * (1 + outputs));
    if (parts == 1) {
        done = run_each(p, job, (range){0, job->count}, true);
    } else {
#pragma omp parallel for num_threads(parts) reduction(&& : done)
        for (size_t part = 0; part < parts; part++)
            done = run_each(p, job, range_part(job->count, 1, part, parts), true) && done;
    }
    return done ? check_results(job, outputs * p->model->features.value_count)
                : (ffnn_status)FAIL("out of memory");
}
