/* A pass's first phase: from the batch's rows to the gradient by every layer's z. */
#pragma once

#include "train/step/worker.h"

/* Every thread that has a group calls this. */
void propagation_run(const worker *w, size_t partial, size_t pass_index);
