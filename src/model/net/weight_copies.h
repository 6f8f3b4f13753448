/* Other forms of a layer's matrix, which training's products read in place of the matrix itself. */
#pragma once

#include "model/net/network.h"

/* Which layers' products are in bf16. Checkpoints store these values. */
typedef enum { BF16_NONE = 0, BF16_AFTER_FIRST = 1, BF16_ALL = 2 } bf16_layers;

static inline bool layer_is_bf16(bf16_layers rounded, size_t layer_index)
{
    return rounded == BF16_ALL || (rounded == BF16_AFTER_FIRST && layer_index > 0);
}

/* Each is NULL where it is not used. The first two are in bf16, paired along each direction that
 * a product sums over. */
typedef struct {
    float *along_inputs;  /* [outputs][stride / 2] */
    float *along_outputs; /* [outputs / 2][stride] */
    matrix transposed;    /* [inputs][outputs], in fp32 */
} weight_copies;

/* Makes one for each layer, for steps of `rows` rows. */
status weight_copies_allocate(weight_copies **copies, pool *memory, const network *n,
                              bf16_layers rounded, size_t rows);

/* Brings one block of a matrix's copies up to date. */
void weight_copies_renew(const weight_copies *to, const kernels *k, const tensor *t,
                         const float *parameters, weight_block block);

/* For an update that rounds the weights as it makes them: where they go, and the rest of
 * weight_copies_renew. */
rounding weight_copies_rounding(const weight_copies *c, const tensor *t, weight_block block);
void weight_copies_transpose(const weight_copies *to, const kernels *k, const tensor *t,
                             const float *parameters, weight_block block);
