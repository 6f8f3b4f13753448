/* The recipes: a few unlike ways to train, among which trials choose. Each is far ahead of the
 * others on some kinds of table, and no rule has been found that tells which. */
#pragma once

#include "train/settings/settings.h"

typedef struct {
    const char *name, *value;
} option_value;

/* Many numbers side by side are pixels or a spectrum, which gain nothing from being binned. */
typedef enum { DATA_TABLE = 1, DATA_WIDE = 2, DATA_IMAGES = 4 } data_shape;

data_shape recipe_data_shape(const columns *inputs);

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
} recipe;

/* The plainest come first, since they keep a near tie. */
extern const recipe recipes[];

/* The one for a run with no trials. */
extern const recipe *const usual_recipe;

bool recipe_suits(const recipe *r, const settings *given, data_shape shape, size_t rows);
