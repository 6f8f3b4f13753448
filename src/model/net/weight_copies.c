/* Other forms of a layer's matrix. */
#include "model/net/weight_copies.h"

/* The backward product reads a transposed copy a tenth faster, which repays keeping one from
 * about this many rows in a step. The first layer has no backward product. */
enum { ROWS_TO_TRANSPOSE = 512 };

static status allocate_layer(weight_copies *c, pool *memory, const tensor *t, bf16_layers rounded,
                             size_t rows)
{
    if (layer_is_bf16(rounded, t->layer)) {
        size_t words = divide_up(t->rows, 2) * t->stride;
        TRY(ALLOCATE(memory, c->along_inputs, words));
        return t->layer > 0 ? ALLOCATE(memory, c->along_outputs, words) : STATUS_OK;
    }
    if (t->layer == 0 || rows < ROWS_TO_TRANSPOSE)
        return STATUS_OK;
    c->transposed = matrix_by_rows(NULL, padded_stride(t->rows));
    return ALLOCATE(memory, c->transposed.data,
                    round_up(t->columns, PADDING) * c->transposed.row_stride);
}

status weight_copies_allocate(weight_copies **copies, pool *memory, const network *n,
                              bf16_layers rounded, size_t rows)
{
    TRY(ALLOCATE(memory, *copies, n->layer_count));
    for (size_t i = 0; i < n->layer_count; i++)
        TRY(allocate_layer(&(*copies)[i], memory, network_matrix(n, i), rounded, rows));
    return STATUS_OK;
}

/* The kernel reads whole squares, and what follows a matrix's last row is another thread's. */
static void transpose_block(const matrix *to, const matrix *from, const kernels *k, weight_block b)
{
    size_t whole = b.rows.end - range_length(b.rows) % k->lanes;
    k->transpose(to, from, false, (range){b.rows.begin, whole}, b.columns);
    for (size_t row = whole; row < b.rows.end; row++) {
        const float *values = matrix_at(from, row, 0);
        for (size_t column = b.columns.begin; column < b.columns.end; column++)
            to->data[column * to->row_stride + row] = values[column];
    }
}

rounding weight_copies_rounding(const weight_copies *c, const tensor *t, weight_block block)
{
    size_t row = block.rows.begin, column = block.columns.begin;
    return (rounding){c->along_inputs ? c->along_inputs + (row * t->stride + column) / 2 : NULL,
                      c->along_outputs ? c->along_outputs + row / 2 * t->stride + column : NULL,
                      t->stride / 2, t->stride};
}

void weight_copies_transpose(const weight_copies *to, const kernels *k, const tensor *t,
                             const float *parameters, weight_block block)
{
    const matrix from = matrix_by_rows(parameters + t->offset, t->stride);
    if (to->transposed.data)
        transpose_block(&to->transposed, &from, k, block);
}

void weight_copies_renew(const weight_copies *to, const kernels *k, const tensor *t,
                         const float *parameters, weight_block block)
{
    const rounding rounded = weight_copies_rounding(to, t, block);
    weight_copies_transpose(to, k, t, parameters, block);
    if (rounded.narrowed)
        k->round(&rounded, parameters + weight_block_offset(t, block), t->stride,
                 range_length(block.rows), range_length(block.columns));
}
