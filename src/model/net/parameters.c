/* Arrays that are laid out like a network's parameters. */
#include "model/net/parameters.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"

status parameters_allocate(const network *n, pool *memory, float **array)
{
    return ALLOCATE(memory, *array, n->parameter_count);
}

/* A row of the matrix and its bias are consecutive draws from the row's key. */
static void initialise_row(const layer *l, const tensor *t, uint64_t key, float *values)
{
    double bound = 1 / sqrt((double)l->inputs);
    switch (t->role) {
    case TENSOR_MATRIX:
    case TENSOR_BIAS:
        for (size_t j = 0, first = t->role == TENSOR_BIAS ? l->inputs : 0; j < t->columns; j++)
            values[j] = (float)(bound * (2 * random_unit(key, first + j) - 1));
        break;
    case TENSOR_GAIN:
        *values = 1;
        break;
    case TENSOR_SHIFT:
    case TENSOR_TABLE:
        memset(values, 0, t->columns * sizeof *values);
        break;
    }
}

void parameters_initialise(const network *n, float *parameters, uint64_t seed)
{
    for (const tensor *t = n->tensors; t < n->tensors + n->tensor_count; t++) {
        uint64_t layer_key = random_at(random_key(seed, RANDOM_WEIGHTS), t->layer);
        for (size_t row = 0; row < t->rows; row++)
            initialise_row(&n->layers[t->layer], t, random_at(layer_key, row),
                           parameters + t->offset + row * t->stride);
    }
}

tensor_name tensor_describe(const tensor *t)
{
    tensor_name name;
    snprintf(name.text, sizeof name.text, "%zu/%s", t->layer, tensor_names[t->role]);
    return name;
}

status parameters_exchange(const network *n, archive *a, const char *group, float *array)
{
    for (const tensor *t = n->tensors; t < n->tensors + n->tensor_count; t++) {
        char path[128];
        snprintf(path, sizeof path, "%s/%s", group, tensor_describe(t).text);
        float *values = array + t->offset;
        TRY(tensor_is_vector(t) ? archive_floats(a, path, values, t->rows)
                                : archive_matrix(a, path, values, t->rows, t->columns, t->stride));
    }
    return STATUS_OK;
}
