/* The recipes: a few unlike ways to train, among which trials choose. Each is far ahead of the
 * others on some kinds of table, and no rule has been found that tells which. */
#pragma once

#include "train/settings/settings.h"

typedef struct {
    const char *name, *value;
} option_value;

/* Many numbers side by side are pixels or a spectrum, which gain nothing from being binned. */
typedef enum { DATA_TABLE = 1, DATA_WIDE = 2, DATA_IMAGES = 4, DATA_ANY = 7 } data_shape;

data_shape recipe_data_shape(const columns *inputs);

/* A surrogate's recipes take the place of the general ones. Those of BFGS do so under --optimizer
 * bfgs too, and have a `hidden` for few rows and for many. */
typedef enum { FAMILY_GENERAL, FAMILY_SURROGATE, FAMILY_BFGS } recipe_family;

/* What a recipe leaves unset follows the rules in defaults.c. */
typedef struct {
    const char *name; /* NULL ends the list */
    unsigned shapes;  /* the data_shapes that it is tried on */
    enum { FOR_ANY_TASK, FOR_REGRESSION, FOR_CLASSES } task;
    size_t most_rows;            /* of a table that it is tried on; 0 for any number */
    const option_value *options; /* ends with {0} */
    const char *hidden[3];       /* for small, large and huge tables */
    double length;               /* of its first trial, as a multiple of the usual rows seen */
    double batch;                /* as a multiple of the usual one */
    double muon_sparsity;
    recipe_family family;
    size_t most_values; /* in a row that it is tried on, which bounds its bins; 0 for any number */
    bool is_for_mixing; /* only --preset best has the time for it */
} recipe;

/* The plainest come first, since the earlier recipe wins a near tie. */
extern const recipe recipes[];

/* The one for a run with no trials. */
extern const recipe *const usual_recipe;

/* Whether these settings call for a surrogate's recipes. */
bool recipes_are_for_surrogates(const settings *given);

bool recipe_suits(const recipe *r, const settings *given, const columns *inputs, size_t rows);
