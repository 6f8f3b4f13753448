/* Arithmetic on boxes, and the one loop that rearranges arrays. */
#include "store/box.h"

#include <string.h>

size_t box_product(const box *b, range axes)
{
    size_t product = 1;
    for (size_t axis = axes.begin; axis < axes.end; axis++)
        if (__builtin_mul_overflow(product, b->count[axis], &product))
            product = SIZE_MAX;
    return product;
}

box box_intersect(const box *a, const box *b)
{
    box both = {.rank = a->rank};
    for (size_t axis = 0; axis < a->rank; axis++) {
        size_t start = size_max(a->start[axis], b->start[axis]);
        size_t end = size_min(a->start[axis] + a->count[axis], b->start[axis] + b->count[axis]);
        both.start[axis] = start;
        both.count[axis] = end > start ? end - start : 0;
    }
    return both;
}

box box_reorder(const box *b, const size_t *order)
{
    box moved = {.rank = b->rank};
    for (size_t axis = 0; axis < b->rank; axis++) {
        moved.start[order[axis]] = b->start[axis];
        moved.count[order[axis]] = b->count[axis];
    }
    return moved;
}

size_t box_offset(const box *whole, const box *part)
{
    size_t offset = 0;
    for (size_t axis = 0; axis < whole->rank; axis++)
        offset = offset * whole->count[axis] + part->start[axis] - whole->start[axis];
    return offset;
}

strides box_strides(const box *b, const size_t *order, size_t element_size)
{
    box laid_out = order ? box_reorder(b, order) : *b;
    strides s = {0};
    for (size_t axis = 0; axis < b->rank; axis++)
        s.along[axis] = element_size *
                        box_product(&laid_out, (range){(order ? order[axis] : axis) + 1, b->rank});
    return s;
}

/* One loop of a copy. */
typedef struct {
    size_t count, from, to;
} loop;

static inline __attribute__((always_inline)) void copy_line(loop l, size_t size, const char *from,
                                                            char *to)
{
    for (size_t i = 0; i < l.count; i++)
        memcpy(to + i * l.to, from + i * l.from, size);
}

static void copy_nested(const loop *loops, size_t depth, size_t size, const char *from, char *to)
{
    if (depth == 0)
        memcpy(to, from, size);
    else if (depth == 1 && size == sizeof(float)) /* compiled apart, with no call */
        copy_line(*loops, sizeof(float), from, to);
    else if (depth == 1 && size == sizeof(double))
        copy_line(*loops, sizeof(double), from, to);
    else if (depth == 1)
        copy_line(*loops, size, from, to);
    else
        for (size_t i = 0; i < loops->count; i++)
            copy_nested(loops + 1, depth - 1, size, from + i * loops->from, to + i * loops->to);
}

void box_copy(const box *b, size_t element_size, const char *from, const strides *from_strides,
              char *to, const strides *to_strides)
{
    loop loops[MOST_AXES];
    size_t depth = 0, size = element_size;
    for (size_t axis = 0; axis < b->rank; axis++)
        if (b->count[axis] != 1)
            loops[depth++] =
                (loop){b->count[axis], from_strides->along[axis], to_strides->along[axis]};
    while (depth && loops[depth - 1].from == size && loops[depth - 1].to == size)
        size *= loops[--depth].count;
    copy_nested(loops, depth, size, from, to);
}
