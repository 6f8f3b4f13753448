/* The learning rate at each step. */
#pragma once

#include "train/settings/settings.h"

/* Under the plateau schedule, the rate halves after this many validations with no improvement. */
enum { PLATEAU_PATIENCE = 3 };

typedef struct {
    schedule_kind kind;
    double peak;
    size_t warmup_steps, total_steps;
} schedule;

schedule schedule_plan(const settings *s, size_t steps_per_epoch);

/* `step` counts from 0, and `halvings` are those that plateaus have brought so far. */
double schedule_rate(const schedule *s, size_t step, size_t halvings);
