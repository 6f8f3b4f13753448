/* Which rows train and which validate. */
#include "train/rows/split.h"

#include <math.h>

split split_plan(const settings *s, size_t rows)
{
    size_t picks = (size_t)round(s->validation * (double)rows);
    if (s->validation > 0 && rows > 1)
        picks = size_clamp(picks, 1, rows - 1);
    return (split){.validating = {random_key(s->split_seed, RANDOM_SPLIT), picks, rows},
                   .takes_partial_targets = settings_take_partial_targets(s)};
}

row_role split_role(const split *s, const raw_rows *rows, size_t i)
{
    size_t targets = rows->source->schema->targets.width, run = 0;
    if (targets_leave_out(rows->targets + i * targets, targets, s->takes_partial_targets))
        return ROW_UNLABELLED;
    return random_chooses(&s->validating, rows->first + i, &run) ? ROW_VALIDATES : ROW_TRAINS;
}

uint64_t split_key(const split *s, const raw_rows *rows, size_t i)
{
    return random_at(~s->validating.key, rows->first + i);
}

bool split_is_ordered(const split *s)
{
    return s->is_ordered;
}
