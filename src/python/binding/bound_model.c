/* Loading a model for Python, and its quick way for a few rows. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "evaluate/range_watch.h"
#include "library/handle.h"
#include "predict/predictor.h"
#include "python/binding/call.h"
#include "store/store.h"

/* The public API takes it too, and ffnn_model_free frees it. */
typedef struct {
    ffnn_model handle;
    double *low, *high; /* as in `range_watch` */
} bound_model;

typedef struct {
    byte_buffer image;
    const char *name;
    bound_model *model;
    range_watch ranges;
} loading;

static status load(void *context)
{
    loading *l = context;
    bound_model *b = l->model = calloc(1, sizeof *b);
    if (!b)
        return FAIL("out of memory");
    TRY(handle_load(&b->handle, &l->image, l->name));
    model *m = &b->handle.model;
    size_t inputs = m->features.value_count;
    TRY(range_watch_start(&l->ranges, m));
    TRY(ALLOCATE(&m->memory, b->low, inputs));
    TRY(ALLOCATE(&m->memory, b->high, inputs));
    memcpy(b->low, l->ranges.low, inputs * sizeof *b->low);
    memcpy(b->high, l->ranges.high, inputs * sizeof *b->high);
    return STATUS_OK;
}

/* From a file's bytes. `*loaded` is NULL after a failure. */
FFNN_API status ffnn_python_load(call *c, char *bytes, size_t size, const char *name,
                                 bound_model **loaded)
{
    loading l = {{bytes, size}, .name = name};
    status s = call_run(c, load, &l);
    range_watch_free(&l.ranges);
    if (s)
        ffnn_model_free((ffnn_model *)l.model);
    *loaded = s ? NULL : l.model;
    return s;
}

/* The most rows that are a moment's work, for which the library starts no thread. */
FFNN_API size_t ffnn_python_few_rows(const bound_model *b)
{
    enum { MOST_ROWS = 4096 };
    size_t rows = 1;
    while (rows < MOST_ROWS && predictor_useful_threads(&b->handle.model, 2, 2 * rows) == 1)
        rows *= 2;
    return rows;
}

static bool are_in_range(const bound_model *b, const double *rows, size_t count)
{
    size_t inputs = b->handle.model.features.value_count;
    bool is_outside = false;
    for (const double *row = rows; row < rows + count * inputs; row += inputs)
        for (size_t i = 0; i < inputs; i++)
            is_outside |= (row[i] < b->low[i]) | (row[i] > b->high[i]) | (isinf(row[i]) != 0);
    return !is_outside;
}

/* These take a few raw rows. They return false, for the caller to go the long way, if there is
 * anything to say about them. */
FFNN_API bool ffnn_python_predict_few(const bound_model *b, const double *rows, size_t count,
                                      double *out)
{
    return are_in_range(b, rows, count) &&
           ffnn_model_predict(&b->handle, rows, count, out) == FFNN_OK;
}

/* Fills the outputs, and after them their deviations. */
FFNN_API bool ffnn_python_predict_std_few(const bound_model *b, const double *rows, size_t count,
                                          double *out)
{
    const model *m = &b->handle.model;
    return m->bars.are_scaled && are_in_range(b, rows, count) &&
           ffnn_model_predict_std(&b->handle, rows, count, out, out + count * model_outputs(m)) ==
               FFNN_OK;
}

/* Its work for many rows would start threads, so it takes one. */
FFNN_API bool ffnn_python_jacobian_few(const bound_model *b, const double *rows, size_t count,
                                       double *out)
{
    return count == 1 && are_in_range(b, rows, count) &&
           ffnn_model_jacobian(&b->handle, rows, count, out) == FFNN_OK;
}

typedef struct {
    const char *path;
} saving;

static status protect(void *context)
{
    return store_protect_other_formats(((saving *)context)->path, &model_format, true);
}

static status check_output(void *context)
{
    return store_borrow(protect, context);
}

/* Refuses a place for a model's file where it would replace data or a checkpoint. */
FFNN_API status ffnn_python_check_output(call *c, const char *path)
{
    return call_run(c, check_output, &(saving){path});
}
