/* From raw targets to what the loss compares with, and back. */
#include "model/features/targets.h"

#include <math.h>

const char *const task_names[] = {"classification", "multilabel", "regression", NULL};

status targets_allocate(target_coder *t, pool *memory)
{
    TRY(scaling_allocate(&t->scaling, memory, t->value_count));
    TRY(ALLOCATE(memory, t->classes, t->labels.count));
    TRY(ALLOCATE(memory, t->class_weights, t->labels.count));
    for (size_t i = 0; i < t->labels.count; i++) {
        t->classes[i] = (double)i;
        t->class_weights[i] = 1;
    }
    return STATUS_OK;
}

static size_t one_hot_position(const double *raw, size_t count)
{
    size_t position = NAME_ABSENT;
    for (size_t i = 0; i < count; i++)
        if (raw[i] == 1 && position == NAME_ABSENT)
            position = i;
        else if (raw[i] != 0)
            return NAME_ABSENT;
    return position;
}

size_t targets_class(const target_coder *t, const double *raw)
{
    if (t->value_count > 1)
        return one_hot_position(raw, t->value_count);
    size_t low = 0;
    for (size_t span = t->labels.count; span > 1; span -= span / 2)
        low += t->classes[low + span / 2] <= raw[0] ? span / 2 : 0;
    return t->classes[low] == raw[0] ? low : NAME_ABSENT;
}

static status encode_class(const target_coder *t, const double *raw, float *slots)
{
    size_t index = targets_class(t, raw);
    if (index == NAME_ABSENT && t->value_count > 1)
        return REFUSE("the target is not one-hot: it needs one 1 among zeros");
    if (index == NAME_ABSENT)
        return REFUSE("the label %.15g is not one of the model's classes (%s)", raw[0],
                      names_describe(&t->labels, 12).text);
    slots[0] = (float)index;
    return STATUS_OK;
}

status targets_encode(const target_coder *t, const double *raw, float *slots)
{
    if (t->task == TASK_CLASSIFICATION)
        return encode_class(t, raw, slots);
    scaling_apply(&t->scaling, 0, t->value_count, raw, slots);
    for (size_t i = 0; i < t->value_count; i++) {
        if (t->task == TASK_MULTILABEL && (raw[i] < 0 || raw[i] > 1))
            return REFUSE("the target %s is %.15g, and multilabel targets lie between 0 and 1",
                          t->labels.items[i], raw[i]);
        if (t->holds_strays && fabsf(slots[i]) > FARTHEST_TARGET)
            slots[i] = copysignf(FARTHEST_TARGET, slots[i]);
        if (!isfinite(slots[i]) && !isnan(raw[i]))
            return REFUSE("the target %s is %.15g, which %s", t->labels.items[i], raw[i],
                          isnan(slots[i]) ? "has no logarithm: use the asinh transform"
                                          : "is too large for single precision");
    }
    return STATUS_OK;
}

void targets_decode(const target_coder *t, const float *outputs, size_t stride, double *values)
{
    for (size_t i = 0; i < t->labels.count; i++)
        values[i] = targets_decode_one(t, i, outputs[i * stride]);
}

status targets_exchange(target_coder *t, archive *a, pool *memory)
{
    if (!archive_is_writing(a))
        TRY(targets_allocate(t, memory));
    if (t->task != TASK_CLASSIFICATION)
        return scaling_exchange(&t->scaling, a, "/targets");
    TRY(archive_doubles(a, "/targets/classes", t->classes, t->labels.count));
    return archive_doubles(a, "/targets/class_weights", t->class_weights, t->labels.count);
}
