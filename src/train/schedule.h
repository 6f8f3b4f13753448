/* The learning rate at each step. */
#pragma once

#include "train/settings.h"

/* Under the plateau schedule, the rate halves after this many validations with no improvement. */
enum { PLATEAU_PATIENCE = 3 };

typedef struct {
    schedule_kind kind;
    double peak;
    size_t warmup_steps, total_steps;
    size_t halvings; /* so far, on plateaus */
} schedule;

schedule schedule_plan(const settings *s, size_t steps_per_epoch);

/* `step` counts from 0. */
double schedule_rate(const schedule *s, size_t step);
