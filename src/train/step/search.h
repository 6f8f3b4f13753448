/* A step of BFGS, from the gradient on. It stands in for the other optimisers' sum and update. */
#pragma once

#include "train/step/step.h"

/* Before some steps and after them, on one thread. */
void search_enter(const stepper *s);
void search_leave(const stepper *s);

/* Sums a pass's losses into its partial batch's. */
void search_note_losses(const stepper *s, const pass *p, size_t samples, size_t partial,
                        bool accumulate);

/* Collective, and for every thread. It leaves the loss and the request to stop in `total`. */
void search_step(const stepper *s, member me, double *seconds);
