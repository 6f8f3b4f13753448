/* A model of several networks, "the whole", whose members are models that were trained apart.
 *
 * The whole owns the columns and labels, and its members borrow them. It has no network or
 * parameters. Its `features`, `targets` and `objective` are views of those of the member with the
 * greatest share, except that its input ranges span all the members', and that a value may be
 * missing if any member saw it missing. The other members then impute it. A value is unusable for
 * the whole if it is so for any member that runs. */
#pragma once

#include "model/model.h"

/* Makes an empty model the whole of `count` single networks, which must have the same columns,
 * levels, task and labels. It takes them over and leaves them zeroed, or fails and leaves them to
 * the caller. Either way the whole is freed with model_free.
 *
 * `shares` add up to 1. `noise_shares` may be NULL for zeros, and only a member that was trained
 * with --loss gaussian may have one above 0. The members' own error bars are dropped, and the
 * whole has none until error_bars_allocate(&whole->bars, &whole->memory, &whole->targets). */
status ensemble_make(model *whole, model *members, const double *shares, const double *noise_shares,
                     size_t count);

/* The part of model_exchange that follows a whole's description. */
status ensemble_exchange(model *whole, archive *a);
