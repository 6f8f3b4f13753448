/* The learning rate at each step. */
#pragma once

#include "train/settings/settings.h"

/* Under the plateau schedule, the rate halves after this many validations with no improvement. */
enum { PLATEAU_PATIENCE = 3 };

typedef struct {
    schedule_kind kind;
    double peak;
    size_t warmup_steps, total_steps;
    size_t first_step; /* those before it had a schedule of their own, and count in the total */
} schedule;

schedule schedule_plan(const settings *s, size_t steps_per_epoch);

/* A new schedule for `steps` more steps. */
schedule schedule_after(const settings *s, size_t first_step, size_t steps);

/* `step` counts from 0, and `halvings` are those that plateaus have brought so far. */
double schedule_rate(const schedule *s, size_t step, size_t halvings);
