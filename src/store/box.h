/* Rectangular parts of arrays of any rank, and copies between their layouts in memory. */
#pragma once

#include <stdbool.h>

#include "base/sizes.h"

enum { MOST_AXES = 32 };

typedef struct {
    size_t rank, start[MOST_AXES], count[MOST_AXES];
} box;

/* The product of `count` along these axes, or SIZE_MAX if that overflows. */
size_t box_product(const box *b, range axes);

static inline size_t box_elements(const box *b)
{
    return box_product(b, (range){0, b->rank});
}

box box_intersect(const box *a, const box *b);

/* The same box with axis i moved to the place order[i]. */
box box_reorder(const box *b, const size_t *order);

/* Where `part` starts within `whole`, in elements, if `whole` is laid out in C order. */
size_t box_offset(const box *whole, const box *part);

/* The bytes from one index to the next along each axis of a box that is laid out densely. */
typedef struct {
    size_t along[MOST_AXES];
} strides;

/* In C order; or with `order`, in the C order of box_reorder(b, order). */
strides box_strides(const box *b, const size_t *order, size_t element_size);

/* Copies as many elements as the box has. */
void box_copy(const box *b, size_t element_size, const char *from, const strides *from_strides,
              char *to, const strides *to_strides);
