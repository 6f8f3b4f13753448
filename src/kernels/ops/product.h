/* Matrix products: the loops that keep a tile's operands in cache. */
#pragma once

#include "kernels/ops/tile.h"

enum {
    BAND_ROWS = 48, /* of `left`, which stay in L2 until the last, narrow tiles have read them */
    /* A tile's rows of `left` stay in L1 while a block of `right` streams past from L2. */
    BLOCK_DEPTH = 512,
    BLOCK_WORDS = LANES > 8 ? 131072 : 32768, /* CPUs with AVX-512 have the larger L2 */
    RIGHT_AHEAD = 256,
    STRETCH = 64 /* words of depth that a tile sums between two choices of what to prefetch */
};

/* Part of a product, which tiles of one shape cover. */
typedef struct {
    product *p; /* its upcoming rows are used up */
    range rows, depth, columns;
} patch;

/* The next row of tiles' part of `left` is fetched a piece at a time. `turn` counts the pieces. */
INLINE fetch fetch_left(const matrix *left, const float *at, size_t depth, size_t turn, size_t rows)
{
    if (left->column_stride > 1)
        return (fetch){at + PADDING + rows, left->column_stride};
    if (left->width != MATRIX_UNCUT)
        return (fetch){at + rows * left->row_stride, rows};
    return (fetch){left->data + (rows + turn % rows) * left->row_stride, divide_up(depth, STRETCH)};
}

/* The next upcoming row, or else what follows in `right`, which another core may have written. */
INLINE fetch fetch_upcoming(upcoming *u, size_t pace, const float *right, size_t right_stride)
{
    if (!u->count)
        return (fetch){right + RIGHT_AHEAD, right_stride};
    u->count--;
    return (fetch){*u->rows++, pace};
}

/* The same few rows of `left` against one panel of `right` after another, and then the next few. */
INLINE void patch_multiply(const patch *s, int rows, int vectors, bool bf16)
{
    const product p = *s->p;
    const bool resumes = p.accumulate || s->depth.begin > 0;
    const product_ending ending = s->depth.end == p.depth ? p.ending : ENDING_NONE;
    const range columns = s->columns;
    const size_t end = s->rows.end, depth = range_length(s->depth);
    const matrix right = matrix_from(p.right, s->depth.begin, 0);
    matrix left = matrix_from(p.left, s->rows.begin, s->depth.begin);
    const bool is_cut = left.width != MATRIX_UNCUT;
    const size_t stretch = is_cut ? left.width : STRETCH;
    const size_t jump = is_cut ? left.panel_stride : STRETCH * left.column_stride;
    const size_t pace = size_min(PADDING, divide_up(p.upcoming.floats, stretch));
    for (size_t row = s->rows.begin; row < end; row += rows, left.data += rows * left.row_stride)
        for (size_t column = columns.begin, turn = 0; column < columns.end;
             column += (size_t)vectors * LANES) {
            float *out = matrix_at(&p.out, row, column);
            float *slope = ending && p.slope ? p.slope + (out - p.out.data) : NULL;
            size_t stride = unhoisted(p.out.row_stride);
            tile sum;
            tile_start(sum, resumes ? out : NULL, stride, p.bias ? p.bias + row : NULL, rows,
                       vectors);
            const float *at = left.data, *across = matrix_at(&right, 0, column);
            for (size_t done = 0; done < depth;
                 done += stretch, at += jump, across += stretch * right.row_stride)
                tile_sum(sum, &left, at, across, right.row_stride, size_min(stretch, depth - done),
                         fetch_left(&left, at, depth, turn++, rows),
                         fetch_upcoming(&s->p->upcoming, pace, across, right.row_stride), rows,
                         vectors, bf16);
            tile_store(sum, out, slope, unhoisted(stride), ending, rows, vectors);
        }
}

INLINE void patch_choose_vectors(const patch *s, int rows, size_t vectors, bool bf16)
{
    if (vectors == 1)
        patch_multiply(s, rows, 1, bf16);
    else if (vectors == TILE_VECTORS)
        patch_multiply(s, rows, TILE_VECTORS, bf16);
    else if (TILE_VECTORS > 2 && vectors == 2)
        patch_multiply(s, rows, 2, bf16);
    else if (TILE_VECTORS > 3)
        patch_multiply(s, rows, TILE_VECTORS - 1, bf16);
}

#define PATCH_FUNCTIONS(rows)                                     \
    static void patch_fp32_##rows(const patch *s, size_t vectors) \
    {                                                             \
        patch_choose_vectors(s, rows, vectors, false);            \
    }                                                             \
    static void patch_bf16_##rows(const patch *s, size_t vectors) \
    {                                                             \
        patch_choose_vectors(s, rows, vectors, true);             \
    }
PATCH_FUNCTIONS(1)
PATCH_FUNCTIONS(2)
PATCH_FUNCTIONS(3)
PATCH_FUNCTIONS(4)
PATCH_FUNCTIONS(5)
PATCH_FUNCTIONS(6)

static void patch_tall(const patch *s)
{
    if (s->p->bf16)
        patch_multiply(s, TALL_ROWS, 1, true);
    else
        patch_multiply(s, TALL_ROWS, 1, false);
}

static void (*const patch_functions[2][TILE_ROWS])(const patch *s, size_t vectors) = {
    {patch_fp32_1, patch_fp32_2, patch_fp32_3, patch_fp32_4, patch_fp32_5, patch_fp32_6},
    {patch_bf16_1, patch_bf16_2, patch_bf16_3, patch_bf16_4, patch_bf16_5, patch_bf16_6},
};

/* How many of `rows` to give to tiles of this height. A tile of one or two rows waits on its own
 * sums, so one more tile's rows are left to be shared with those. */
static size_t rows_for_tiles(size_t rows, size_t height)
{
    size_t over = rows % height;
    return rows - over - (over && over <= 2 && rows > height ? height : 0);
}

static void multiply_band(patch s, size_t vectors)
{
    void (*const *functions)(const patch *, size_t) = patch_functions[s.p->bf16];
    for (size_t end = s.rows.end; s.rows.begin < end; s.rows.begin = s.rows.end) {
        size_t left = end - s.rows.begin, tall = vectors == 1 ? rows_for_tiles(left, TALL_ROWS) : 0;
        size_t usual = rows_for_tiles(left, TILE_ROWS), few = left > TILE_ROWS ? 4 : left;
        s.rows.end = s.rows.begin + (tall ? tall : usual ? usual : few);
        if (tall)
            patch_tall(&s);
        else
            functions[usual ? TILE_ROWS - 1 : few - 1](&s, vectors);
    }
}

static void multiply_block(product *p, range depth, range columns)
{
    size_t width = size_min(TILE_WIDTH, size_min(p->right.width, p->out.width));
    size_t whole = columns.end - range_length(columns) % width;
    for (range rows = {0, 0}; rows.end < p->rows;) {
        bool is_last = p->rows - rows.end < 2 * BAND_ROWS || whole == columns.end;
        rows = (range){rows.end, is_last ? p->rows : rows.end + BAND_ROWS};
        if (whole > columns.begin)
            multiply_band((patch){p, rows, depth, {columns.begin, whole}}, width / LANES);
        if (whole < columns.end)
            multiply_band((patch){p, rows, depth, {whole, columns.end}},
                          (columns.end - whole) / LANES);
    }
}

static void multiply(const product *whole)
{
    product copy = *whole, *p = &copy;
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
