/* What the user leaves unset: the presets, and rules on the data's size and kind.
 * docs/defaults.md gives the rules, and the reasons for them. */
#pragma once

#include "train/rows/statistics.h"
#include "train/setup/recipes.h"

/* What the rules know of a run, besides its settings and the statistics of its rows. */
typedef struct {
    const row_source *rows;
    bool has_validation_source;
    bool starts_from_model;
} situation;

/* What must be known before the data is read: the split, and whether there are trials. */
status defaults_before_reading(settings *s, const situation *run);

/* How much a recipe is to do. */
typedef struct {
    size_t rows;    /* that it trains on */
    double stretch; /* its length, as a multiple of its first trial's */
} effort;

/* Everything else, once the task is known. */
status defaults_follow_recipe(settings *s, const situation *run, const statistics *v,
                              const recipe *r, effort e);

/* The same for the usual recipe, at its usual length on all the rows. */
status defaults_from_statistics(settings *s, const situation *run, const statistics *v);
