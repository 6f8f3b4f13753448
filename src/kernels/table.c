/* One instruction set's table of kernels. The build compiles this file once for each, with
 * SIMD_HEADER naming its header in simd/ and KERNEL_TABLE naming the table. */
#include "kernels/kernels.h"

#include "kernels/ops/activation.h"
#include "kernels/ops/bins.h"
#include "kernels/ops/layout.h"
#include "kernels/ops/loss.h"
#include "kernels/ops/normalise.h"
#include "kernels/ops/product.h"
#include "kernels/ops/triangle.h"
#include "kernels/ops/update.h"

const kernels KERNEL_TABLE = {
    .isa = SIMD_ISA,
    .native_bf16 = SIMD_NATIVE_BF16,
    .lanes = LANES,
    .tile_width = TILE_WIDTH,
    .multiply = multiply,
    .multiply_row = multiply_row,
    .expand_bins = expand_bins,
    .gather = gather,
    .transpose = transpose,
    .round = round_rectangle,
    .activate = activate,
    .activate_output = activate_output,
    .drop = drop,
    .normalise = normalise,
    .normalise_backward = normalise_backward,
    .loss = loss,
    .multiply_each = multiply_each,
    .combine = combine,
    .add_row_sums = add_row_sums,
    .update = update,
    .change_and_multiply = change_and_multiply,
};
