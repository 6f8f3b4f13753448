/* Matrix products: one register tile, and the loops that keep its operands in cache. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/simd/vector.h"

enum {
    TILE_ROWS = 6,
    TALL_ROWS = 12, /* for a panel of one vector, where fewer sums would wait for each other */
    /* A tile's rows of `left` stay in L1 while a block of `right` streams past from L2. */
    BLOCK_DEPTH = 512,
    BLOCK_WORDS = LANES > 8 ? 65536 : 32768, /* CPUs with AVX-512 have the larger L2 */
    RIGHT_AHEAD = 256
};

/* A row of tiles: the same few rows of `left` against one panel of `right` after another. */
typedef struct {
    const product *p;
    size_t row;
    range depth, columns;
} strip;

/* sum += left[.] (x) right[.], for one word along the summed index. */
INLINE void tile_step(vec sum[TALL_ROWS][TILE_VECTORS], const float *left, size_t row_stride,
                      const float *right, int rows, int vectors, bool bf16)
{
    vec b[TILE_VECTORS];
    UNROLLED_FOR (int v = 0; v < vectors; v++)
        b[v] = vec_load(right + (size_t)v * LANES);
    UNROLLED_FOR (int r = 0; r < rows; r++) {
        vec a = vec_splat(left[r * row_stride]);
        UNROLLED_FOR (int v = 0; v < vectors; v++)
            sum[r][v] = bf16 ? vec_dot_pairs(a, b[v], sum[r][v]) : vec_fma(a, b[v], sum[r][v]);
    }
}

/* The whole sum of one tile. Meanwhile it prefetches `right`, which another core may have
 * written, and the part of `left` that lies `ahead`. */
INLINE void tile_sum(vec sum[TALL_ROWS][TILE_VECTORS], matrix left, size_t ahead,
                     const float *right, size_t right_stride, size_t depth, int rows, int vectors,
                     bool bf16)
{
    for (; depth; left.data += left.panel_stride) {
        size_t length = size_min(depth, left.width);
        depth -= length;
        UNROLLED_BY_4_FOR (const float *at = left.data; length; length--) {
            tile_step(sum, at, left.row_stride, right, rows, vectors, bf16);
            __builtin_prefetch(at + ahead);
            __builtin_prefetch(right + RIGHT_AHEAD);
            at += left.column_stride;
            right += right_stride;
        }
    }
}

/* `rows`, `vectors` and `bf16` are constants in each copy of this, so the sums are registers. */
INLINE void strip_multiply(const strip *s, int rows, int vectors, bool bf16)
{
    const product *p = s->p;
    const matrix left = matrix_from(p->left, s->row, s->depth.begin);
    const size_t width = (size_t)vectors * LANES, tiles = range_length(s->columns) / width;
    const size_t out_stride = p->out.row_stride;
    const bool resumes = p->accumulate || s->depth.begin > 0;
    /* Each tile prefetches one of the next strip's rows. A lone tile must look further. */
    const size_t first_ahead = (tiles > 1 ? 1 : 3) * size_max(rows, TILE_ROWS) * left.row_stride;
    for (size_t tile = 0, ahead = first_ahead; tile < tiles; tile++) {
        size_t column = s->columns.begin + tile * width;
        float *out = matrix_at(&p->out, s->row, column);
        vec sum[TALL_ROWS][TILE_VECTORS];
        UNROLLED_FOR (int r = 0; r < rows; r++)
            UNROLLED_FOR (int v = 0; v < vectors; v++)
                sum[r][v] = resumes ? vec_load(out + r * out_stride + (size_t)v * LANES)
                                    : vec_splat(p->bias ? p->bias[s->row + r] : 0);
        tile_sum(sum, left, ahead, matrix_at(&p->right, s->depth.begin, column),
                 p->right.row_stride, range_length(s->depth), rows, vectors, bf16);
        UNROLLED_FOR (int r = 0; r < rows; r++)
            UNROLLED_FOR (int v = 0; v < vectors; v++)
                vec_store(out + r * out_stride + (size_t)v * LANES, sum[r][v]);
        ahead += tile + 1 < TILE_ROWS ? left.row_stride : 0;
    }
}

INLINE void strip_choose_vectors(const strip *s, int rows, size_t vectors, bool bf16)
{
    if (vectors == 1)
        strip_multiply(s, rows, 1, bf16);
    else if (vectors == TILE_VECTORS)
        strip_multiply(s, rows, TILE_VECTORS, bf16);
    else if (TILE_VECTORS > 2 && vectors == 2)
        strip_multiply(s, rows, 2, bf16);
    else if (TILE_VECTORS > 3)
        strip_multiply(s, rows, TILE_VECTORS - 1, bf16);
}

#define STRIP_FUNCTIONS(rows)                                     \
    static void strip_fp32_##rows(const strip *s, size_t vectors) \
    {                                                             \
        strip_choose_vectors(s, rows, vectors, false);            \
    }                                                             \
    static void strip_bf16_##rows(const strip *s, size_t vectors) \
    {                                                             \
        strip_choose_vectors(s, rows, vectors, true);             \
    }
STRIP_FUNCTIONS(1)
STRIP_FUNCTIONS(2)
STRIP_FUNCTIONS(3)
STRIP_FUNCTIONS(4)
STRIP_FUNCTIONS(5)
STRIP_FUNCTIONS(6)

static void strip_tall(const strip *s)
{
    if (s->p->bf16)
        strip_multiply(s, TALL_ROWS, 1, true);
    else
        strip_multiply(s, TALL_ROWS, 1, false);
}

static void (*const strip_functions[2][TILE_ROWS])(const strip *s, size_t vectors) = {
    {strip_fp32_1, strip_fp32_2, strip_fp32_3, strip_fp32_4, strip_fp32_5, strip_fp32_6},
    {strip_bf16_1, strip_bf16_2, strip_bf16_3, strip_bf16_4, strip_bf16_5, strip_bf16_6},
};

/* A tile of one or two rows waits on its own sums, so the last two tiles share their rows. */
static size_t next_tile_rows(size_t to_go)
{
    return to_go <= TILE_ROWS ? to_go : to_go <= TILE_ROWS + 2 ? 4 : TILE_ROWS;
}

static void multiply_block(const product *p, range depth, range columns)
{
    size_t width = size_min(TILE_WIDTH, size_min(p->right.width, p->out.width));
    size_t whole = columns.end - range_length(columns) % width;
    size_t row = 0;
    for (; width == LANES && row + TALL_ROWS + 2 < p->rows; row += TALL_ROWS)
        strip_tall(&(strip){p, row, depth, columns});
    for (size_t rows; row < p->rows; row += rows) {
        rows = next_tile_rows(p->rows - row);
        void (*function)(const strip *, size_t) = strip_functions[p->bf16][rows - 1];
        function(&(strip){p, row, depth, {columns.begin, whole}}, width / LANES);
        if (whole < columns.end)
            function(&(strip){p, row, depth, {whole, columns.end}}, (columns.end - whole) / LANES);
    }
}

static void multiply(const product *p)
{
    /* Blocks start at multiples of the widest panel, and are all about the same size. */
    enum { GRAIN = 64 };
    size_t columns = round_up(p->columns, LANES), depth_blocks = divide_up(p->depth, BLOCK_DEPTH);
    size_t column_blocks = divide_up(columns * size_min(p->depth, BLOCK_DEPTH), BLOCK_WORDS);
    for (size_t c = 0; c < column_blocks; c++)
        for (size_t d = 0; d < depth_blocks; d++)
            multiply_block(p, range_part(p->depth, GRAIN, d, depth_blocks),
                           range_part(columns, GRAIN, c, column_blocks));
}

enum { ROW_VECTORS = 8, ROW_INPUTS = 512 };

INLINE void row_tile(float *out, const float *start, const float *in, const float *weights,
                     size_t stride, const uint32_t *active, size_t count, int vectors)
{
    vec sum[ROW_VECTORS];
    UNROLLED_FOR (int v = 0; v < vectors; v++)
        sum[v] = vec_load(start + (size_t)v * LANES);
    for (size_t i = 0; i < count; i++) {
        const float *row = weights + active[i] * stride;
        UNROLLED_FOR (int v = 0; v < vectors; v++)
            sum[v] = vec_fma(vec_load(row + (size_t)v * LANES), vec_splat(in[active[i]]), sum[v]);
    }
    UNROLLED_FOR (int v = 0; v < vectors; v++)
        vec_store(out + (size_t)v * LANES, sum[v]);
}

/* Reading the weights is all the cost, so those of zero inputs (half, after ReLU) are skipped. */
static void multiply_row(float *out, const float *in, const matrix *by_input, const float *bias,
                         size_t inputs, size_t outputs)
{
    for (size_t first = 0; first < inputs; first += ROW_INPUTS) {
        uint32_t active[ROW_INPUTS];
        size_t count = 0, stride = by_input->row_stride;
        for (size_t i = first; i < size_min(inputs, first + ROW_INPUTS); i++) {
            active[count] = (uint32_t)i;
            count += in[i] != 0;
        }
        const float *start = first ? out : bias;
        size_t at = 0, end = round_up(outputs, LANES);
        UNROLLED_FOR (int vectors = ROW_VECTORS; vectors; vectors /= 2)
            for (size_t width = (size_t)vectors * LANES; at + width <= end; at += width)
                row_tile(out + at, start + at, in, matrix_at(by_input, 0, at), stride, active,
                         count, vectors);
    }
}
