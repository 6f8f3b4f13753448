/* The arithmetic, as one table of functions per instruction set.
 * Kernels never allocate, start threads or communicate. Every element of a result is computed in
 * an order that does not depend on how the work around it is divided. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/sizes.h"
#include "base/status.h"

/* Floats in the widest vector. Arrays are padded with zeros to a multiple of this. */
enum { PADDING = 16 };

/* A view of 32-bit words, whose columns are cut into panels of `width`. A word is a float, or in
 * a bf16 product two values that follow each other along the summed index. */
typedef struct {
    float *data;
    size_t row_stride, column_stride;
    size_t width, panel_stride; /* the width is a power of two */
} matrix;

/* The width of a matrix that is not cut. */
#define MATRIX_UNCUT ((size_t)1 << 62)

static inline float *matrix_at(const matrix *m, size_t row, size_t column)
{
    return m->data + row * m->row_stride + (column >> __builtin_ctzl(m->width)) * m->panel_stride +
           (column & (m->width - 1)) * m->column_stride;
}

/* The part of `m` from this row and column on. The column starts a panel. */
static inline matrix matrix_from(matrix m, size_t row, size_t column)
{
    m.data = matrix_at(&m, row, column);
    return m;
}

static inline matrix matrix_by_rows(const float *data, size_t stride)
{
    return (matrix){(float *)data, stride, 1, MATRIX_UNCUT, 0};
}

static inline matrix matrix_by_columns(const float *data, size_t stride)
{
    return (matrix){(float *)data, 1, stride, MATRIX_UNCUT, 0};
}

/* What becomes of a product's sums on their way from the registers. */
typedef enum {
    ENDING_NONE,
    ENDING_RELU,       /* and its slope is stored, if `slope` is given */
    ENDING_TIMES_SLOPE /* each is multiplied by its element of `slope` */
} product_ending;

/* Rows of memory that the caller will read soon. A product is bound by arithmetic, so it prefetches
 * as many of them as it has time for. They never change its result. */
typedef struct {
    const float *const *rows;
    size_t count, floats; /* how many rows, and the length of each */
} upcoming;

/* out = left x right, added to `bias` (one per row) or to `out` itself if asked.
 * Vectors run along the rows of `right` and `out`, so `columns` is rounded up to whole vectors. */
typedef struct {
    matrix out, left, right;
    size_t rows, depth, columns; /* depth in words */
    const float *bias;
    bool accumulate, bf16;
    product_ending ending;
    float *slope; /* laid out like `out` */
    upcoming upcoming;
} product;

/* Where a rectangle's values go as bf16. Either array may be NULL. */
typedef struct {
    float *narrowed; /* [rows][columns / 2]: neighbours in a row share a word */
    float *paired; /* [rows / 2][columns]: two rows share their words; an odd last one has zeros */
    size_t narrowed_stride, paired_stride;
} rounding;

typedef struct {
    uint32_t place, bins; /* the latter is at least 1 */
} binned_number;

/* Each bin rises from -1/2 to 1/2 as its number crosses it: from `start` on, with the slope
 * `factor`. Those two have an entry for each of a number's bins and one more, and then padding. */
typedef struct {
    binned_number *numbers;
    size_t count;
    float *start, *factor;
    bool continues; /* a number's outer bins rise and fall without end */
} binning;

typedef enum {
    ACTIVATION_IDENTITY,
    ACTIVATION_RELU,
    ACTIVATION_LEAKY_RELU,
    ACTIVATION_SIGMOID,
    ACTIVATION_TANH,
    ACTIVATION_GELU,
    ACTIVATION_SILU,
    ACTIVATION_SOFTPLUS,
    ACTIVATION_EXP,
    ACTIVATION_SOFTMAX /* the one that is not elementwise */
} activation;

typedef enum {
    LOSS_CROSS_ENTROPY,
    LOSS_MSE,
    LOSS_MAE,
    LOSS_HUBER,
    LOSS_POISSON,
    LOSS_QUANTILE,
    LOSS_GAUSSIAN /* the last layer has every target's mean, and then a z for each one's noise */
} loss_kind;

/* The noise's deviation is softplus(NOISE_GAIN z) + LEAST_NOISE, in the units of the scaled target.
 * The gain lets z span decades of noise with weights as small as the mean's. */
#define NOISE_GAIN 4.F
#define LEAST_NOISE 1e-6F

/* What a network's last layer is turned into, and how that is scored. */
typedef struct {
    loss_kind loss;
    activation output;
    float quantile, smoothing;
    const activation *outputs; /* each output's own, in place of `output`; or NULL */
    const double *weights;     /* of each output in the loss; or NULL for ones */
} objective;

static inline activation objective_output(const objective *o, size_t output)
{
    return o->outputs ? o->outputs[output] : o->output;
}

/* One panel of samples: value[feature][width], a sample in each column. */
typedef struct {
    float *value;
    size_t features, width;
} panel;

/* What layer norm keeps for its backward pass, for one panel. */
typedef struct {
    float *normal;            /* [features][width] */
    float *inverse_deviation; /* [width] */
    const float *gain, *shift;
} layer_norm;

typedef struct {
    const uint32_t *sample_keys; /* [width] */
    uint32_t first_unit;         /* numbers the panel's first feature across the network */
    float probability;
} dropout;

typedef enum { UPDATE_SGD, UPDATE_MOMENTUM, UPDATE_NESTEROV, UPDATE_ADAMW } update_kind;

typedef struct {
    update_kind kind;
    float rate, decay, gradient_scale;
    float beta1, beta2;             /* beta1 is SGD's momentum too */
    float rest1, rest2;             /* 1 - beta, taken before rounding */
    float correction1, correction2; /* 1 / (1 - beta1^t) and 1 / sqrt(1 - beta2^t) */
    float shrink;        /* afterwards each weight moves this far towards 0, and no further */
    float average_share; /* and takes this share in its average */
} update_rule;

/* A rectangle of parameters, with their optimiser state laid out alike. An array that the rule
 * does not use may be NULL. */
typedef struct {
    float *weight, *first, *second, *average;
    const float *gradient;
    size_t rows, columns, stride, gradient_stride;
    size_t more_gradients, gradient_spacing; /* arrays that add to `gradient`, in order */
    rounding rounded;                        /* where the new weights also go, as bf16 */
} update_block;

/* The part of a block that starts `at` floats into its arrays, with no gradient yet. */
static inline update_block update_block_from(update_block b, size_t at, size_t rows, size_t columns)
{
    return (update_block){b.weight + at,
                          b.first ? b.first + at : NULL,
                          b.second ? b.second + at : NULL,
                          b.average ? b.average + at : NULL,
                          .rows = rows,
                          .columns = columns,
                          .stride = b.stride};
}

/* A symmetric matrix is kept as a triangle T, and is T + T^T. The triangle is cut into strips of
 * rows, and each strip into square tiles as far as the diagonal. A tile's values lie row by row. */
enum { TRIANGLE_TILE = 8, TRIANGLE_TILE_DOUBLES = TRIANGLE_TILE * TRIANGLE_TILE };

static inline size_t triangle_offset(size_t strip)
{
    return strip * (strip + 1) / 2 * TRIANGLE_TILE_DOUBLES;
}

/* The matrix becomes keep x itself + left[0] right[0]^T + left[1] right[1]^T, which must be
 * symmetric. Then its product with `in` is added to `out`. */
typedef struct {
    double *tiles;
    double keep;
    const double *left[2], *right[2], *in;
    double *out;
} triangle_pass;

typedef enum { ISA_AUTO, ISA_AVX512, ISA_AVX2, ISA_NEON, ISA_PORTABLE } isa;

/* A `count` is rounded up to whole vectors. */
typedef struct {
    isa isa;
    bool native_bf16;
    size_t lanes, tile_width; /* floats in a vector, and in a row of the register tile */

    void (*multiply)(const product *p);
    /* One sample: out = bias + in x by_input, with the bits that `multiply` gives. */
    void (*multiply_row)(float *out, const float *in, const matrix *by_input, const float *bias,
                         size_t inputs, size_t outputs);

    /* One row's bins, a number's after another's. It may write a vector past their end. */
    void (*expand_bins)(float *to, const float *numbers, const binning *b);
    /* to[feature][sample] = rows[sample][offset + feature], for one vector of samples; in bf16,
     * `to` pairs its rows. It may read a vector past a row's end. `by_sample`, if given, gets a
     * copy as from `transpose`. */
    void (*gather)(const matrix *to, const matrix *by_sample, bool bf16, const float *const *rows,
                   size_t offset, size_t features, size_t first_sample);
    /* to[column][row] = from[row][column], in whole vectors; in bf16, `to` pairs its rows. */
    void (*transpose)(const matrix *to, const matrix *from, bool bf16, range rows, range columns);
    void (*round)(const rounding *to, const float *from, size_t stride, size_t rows,
                  size_t columns);

    /* value = a(value), and slope = a'(value) unless it is NULL. */
    void (*activate)(activation a, float *value, float *slope, size_t count);
    /* The same for a last layer, where softmax is possible. */
    void (*activate_output)(activation a, panel z);
    void (*drop)(panel a, float *slope, const dropout *d);
    void (*normalise)(panel z, const layer_norm *n);
    /* From the gradient by layer norm's output, which moves to `delta`, to that by its input. */
    void (*normalise_backward)(panel result, float *delta, const layer_norm *n);
    /* losses[sample] = weight * loss, and z becomes its gradient. Class targets are one index.
     * Any other target may be NaN, and then adds nothing. */
    void (*loss)(const objective *o, panel z, const float *targets, const float *weights,
                 float *losses);

    /* out = x * y, and out = a x + b y. */
    void (*multiply_each)(float *out, const float *x, const float *y, size_t count);
    void (*combine)(float *out, float a, const float *x, float b, const float *y, size_t count);
    /* sums[row] += the sum over a row of x, or of x * y if y is given. */
    void (*add_row_sums)(float *sums, const matrix *x, const matrix *y, size_t rows,
                         size_t columns);
    void (*update)(const update_rule *r, const update_block *b);
    /* These strips' part of the work. It adds to `out` only as far as their last row. */
    void (*change_and_multiply)(const triangle_pass *p, range strips);
} kernels;

extern const char *const isa_names[];

/* Every table in this build, best first, whether or not this CPU can run it. Ends with NULL. */
extern const kernels *const kernel_tables[];
bool kernels_can_run(const kernels *k);

/* The best table that this CPU runs. */
const kernels *kernels_best(void);

/* Denormals are a hundred times slower than other numbers, so kernels run with them flushed to
 * zero, and with no traps. The mode belongs to the calling thread. Returns the one to restore. */
uint64_t float_mode_enter(void);
void float_mode_restore(uint64_t mode);
