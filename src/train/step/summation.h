/* A pass's second phase, and the adding up of partial batches. */
#pragma once

#include "train/step/worker.h"

/* Sums the pass's losses, and this thread's block of each layer's gradient. Where the stepper
 * updates at once, the step's last pass also updates those blocks. */
void summation_add_pass(const worker *w, size_t partial, size_t pass_index);

/* Waits for every crew, and completes the total: just its loss and its request to stop, where the
 * update adds the partial batches itself. Every thread calls this. */
void summation_finish(const worker *w);
