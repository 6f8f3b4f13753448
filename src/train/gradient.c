/* The gradient by a layer's parameters. */
#include "train/gradient.h"

#include <string.h>

void gradient_of_weights(const pass *p, size_t layer_index, piece part, const matrix *to,
                         bool accumulate)
{
    const stage *above = &p->stages[layer_index + 1];
    bool bf16 = pass_is_bf16(p, layer_index);
    p->kernels->multiply(&(product){
        .out = *to,
        .left = matrix_from(bf16 ? above->narrowed : above->value, part.rows.begin, 0),
        .right = matrix_from(p->stages[layer_index].by_sample, 0, part.columns.begin),
        .rows = range_length(part.rows),
        .depth = bf16 ? p->capacity / 2 : p->capacity,
        .columns = range_length(part.columns),
        .accumulate = accumulate,
        .bf16 = bf16,
    });
}

void gradient_of_vectors(const pass *p, size_t layer_index, range rows, float *gradient,
                         bool accumulate)
{
    const layer *l = &p->network->layers[layer_index];
    const stage *above = &p->stages[layer_index + 1];
    const struct {
        size_t offset;
        const matrix *delta, *factor;
    } sums[] = {{l->bias, &above->value, NULL},
                {l->shift, &above->slope, NULL},
                {l->gain, &above->slope, &above->normal}};
    for (size_t i = 0; i < (l->normalised ? COUNT_OF(sums) : 1); i++) {
        float *to = gradient + sums[i].offset + rows.begin;
        matrix delta = matrix_from(*sums[i].delta, rows.begin, 0);
        matrix factor =
            matrix_from(sums[i].factor ? *sums[i].factor : *sums[i].delta, rows.begin, 0);
        if (!accumulate)
            memset(to, 0, range_length(rows) * sizeof *to);
        p->kernels->add_row_sums(to, &delta, sums[i].factor ? &factor : NULL, range_length(rows),
                                 p->capacity);
    }
}
