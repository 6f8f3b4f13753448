/* From raw targets to what the loss compares with, and from the network's outputs back. */
#pragma once

#include <math.h>

#include "model/features/scaling.h"
#include "model/features/schema.h"

typedef enum { TASK_CLASSIFICATION, TASK_MULTILABEL, TASK_REGRESSION } task;

enum { MOST_CLASSES = 10000 };

/* A robust loss has the same gradient however far off a target is. Holding one here keeps it from
 * drowning the other rows' losses in rounding. */
enum { FARTHEST_TARGET = 10000 };

extern const char *const task_names[];

typedef struct {
    task task;
    size_t value_count; /* raw values in a row; a class with more than one is one-hot */
    names labels;       /* one per output: the classes, or the targets' names */
    scaling scaling;    /* of a regression's targets */
    double *classes;    /* the raw value of each class, rising; for one-hot, its position */
    double *class_weights;
    bool may_be_partial; /* a row that lacks some targets counts for the others */
    bool holds_strays;   /* an encoded target is held within FARTHEST_TARGET of 0 */
} target_coder;

/* Floats in an encoded target: a class is one index. */
static inline size_t targets_slot_count(const target_coder *t)
{
    return t->task == TASK_CLASSIFICATION ? 1 : t->value_count;
}

/* Allocates the arrays once `task`, `value_count` and `labels` are set. Classes weigh 1. */
status targets_allocate(target_coder *t, pool *memory);

/* Whether any is missing. */
static inline bool targets_are_missing(const double *raw, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (isnan(raw[i]))
            return true;
    return false;
}

/* Whether a row is left out: for lacking any target, or all of them if they may be partial. */
static inline bool targets_leave_out(const double *raw, size_t count, bool may_be_partial)
{
    for (size_t i = 0; may_be_partial && i < count; i++)
        if (!isnan(raw[i]))
            return false;
    return targets_are_missing(raw, count);
}

/* The index of a row's class, or NAME_ABSENT. */
size_t targets_class(const target_coder *t, const double *raw);

/* The first of the likeliest classes. */
static inline size_t likeliest_class(const double *probabilities, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = probabilities[i] > probabilities[best] ? i : best;
    return best;
}

/* Refuses a target that the model cannot stand for. A missing one stays NaN. */
status targets_encode(const target_coder *t, const double *raw, float *slots);

/* What a row counts for in the loss, apart from its own weight. */
static inline double targets_weight(const target_coder *t, const float *slots)
{
    return t->task == TASK_CLASSIFICATION ? t->class_weights[(size_t)slots[0]] : 1;
}

/* From an activated output to a probability or the target's units. */
static inline double targets_decode_one(const target_coder *t, size_t i, float output)
{
    return t->task == TASK_REGRESSION ? scaling_undo(&t->scaling, i, output) : output;
}

/* The same for all of a row's outputs, `stride` floats apart. */
void targets_decode(const target_coder *t, const float *outputs, size_t stride, double *values);

status targets_exchange(target_coder *t, archive *a, pool *memory);
