/* Where the parts of an encoded row lie, in floats from its start: the featuriser's slots, then
 * the encoded targets, then the row's weight if rows differ in that. */
#pragma once

#include "model/features/featuriser.h"
#include "model/features/targets.h"

typedef struct {
    size_t targets, target_count;
    bool is_weighted;
    size_t weight;
    size_t stride; /* from one row to the next */
} row_layout;

static inline row_layout row_layout_of(const featuriser *f, const target_coder *t, bool is_weighted)
{
    size_t end = f->slot_count + targets_slot_count(t);
    return (row_layout){f->slot_count, targets_slot_count(t), is_weighted, end, end + is_weighted};
}

static inline float row_weight(const row_layout *layout, const float *row)
{
    return layout->is_weighted ? row[layout->weight] : 1;
}
