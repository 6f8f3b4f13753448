/* One thread's view of the step in hand. */
#pragma once

#include "train/step/step.h"

typedef struct {
    const stepper *stepper;
    member in_rank;
    post post;
    const pass *pass;                  /* its crew's, or the first's if it has none */
    weight_block summed[MOST_LAYERS];  /* its part of each matrix among its crew, */
    weight_block updated[MOST_LAYERS]; /* and among all the threads */
    double until;                      /* see step_limits */

    size_t step;
    update_rule rule;
} worker;
