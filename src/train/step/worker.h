/* One thread's view of the step in hand. */
#pragma once

#include "train/step/step.h"

typedef struct {
    const stepper *stepper;
    member in_rank;
    post post;
    const pass *pass; /* its crew's, or the first's if it has none */
    weight_block summed[MOST_LAYERS], updated[MOST_LAYERS];
    double until;

    size_t step;
    update_rule rule;
} worker;
