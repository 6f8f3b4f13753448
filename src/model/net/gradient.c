/* The gradient by a layer's parameters. */
#include "model/net/gradient.h"

#include <string.h>

void gradient_of_weights(const pass *p, size_t samples, size_t layer_index, weight_block block,
                         const matrix *to, bool accumulate, upcoming next)
{
    const stage *above = &p->stages[layer_index + 1];
    bool bf16 = pass_is_bf16(p, layer_index);
    p->kernels->multiply(&(product){
        .out = *to,
        .left = matrix_from(bf16 ? above->narrowed : above->value, block.rows.begin, 0),
        .right = matrix_from(p->stages[layer_index].by_sample, 0, block.columns.begin),
        .rows = range_length(block.rows),
        .depth = bf16 ? divide_up(samples, 2) : samples,
        .columns = range_length(block.columns),
        .accumulate = accumulate,
        .bf16 = bf16,
        .upcoming = next,
    });
}

/* to[row] is the sum over the samples of `delta`, times `factor` if there is one. */
static void sum_samples(const pass *p, size_t samples, float *to, const matrix *delta,
                        const matrix *factor, range rows, bool accumulate)
{
    matrix x = matrix_from(*delta, rows.begin, 0),
           y = factor ? matrix_from(*factor, rows.begin, 0) : x;
    if (!accumulate)
        memset(to + rows.begin, 0, range_length(rows) * sizeof *to);
    p->kernels->add_row_sums(to + rows.begin, &x, factor ? &y : NULL, range_length(rows), samples);
}

void gradient_of_vectors(const pass *p, size_t samples, size_t layer_index, range rows,
                         float *gradient, bool accumulate)
{
    const stage *above = &p->stages[layer_index + 1];
    range tensors = p->network->layers[layer_index].tensors;
    for (size_t i = tensors.begin; i < tensors.end; i++) {
        float *to = gradient + p->network->tensors[i].offset;
        switch (p->network->tensors[i].role) {
        case TENSOR_MATRIX:
        case TENSOR_TABLE:
            break;
        case TENSOR_BIAS:
            sum_samples(p, samples, to, &above->value, NULL, rows, accumulate);
            break;
        case TENSOR_GAIN:
            sum_samples(p, samples, to, &above->slope, &above->normal, rows, accumulate);
            break;
        case TENSOR_SHIFT:
            sum_samples(p, samples, to, &above->slope, NULL, rows, accumulate);
            break;
        }
    }
}

/* It is in fp32 whatever the layer's products are, since it is a small part of the work. */
void gradient_of_embeddings(const pass *p, const float *parameters, range samples)
{
    const tensor *w = network_matrix(p->network, 0);
    size_t first = p->features->embedded.items->input;
    p->kernels->multiply(&(product){
        .out = matrix_from(p->by_embeddings, 0, samples.begin),
        .left = matrix_by_columns(parameters + w->offset + first, w->stride),
        .right = matrix_from(p->stages[1].value, 0, samples.begin),
        .rows = w->columns - first,
        .depth = w->rows,
        .columns = range_length(samples),
    });
}
