/* From a gradient to new weights. What the optimisers share is here: clipping, --sparsity, the
 * average and the weights' copies. What each does differently is its `optimiser_method`. */
#pragma once

#include "base/threads.h"
#include "cluster/communicator.h"
#include "model/net/weight_copies.h"
#include "train/optim/lookups.h"
#include "train/settings/settings.h"

/* What updates keep from step to step, besides the parameters. */
typedef enum {
    KEPT_FIRST,   /* momentum */
    KEPT_SECOND,  /* AdamW's mean square */
    KEPT_AVERAGE, /* of the parameters over recent steps, under --average */
    KEPT_KINDS
} kept_array;

/* A checkpoint stores each under its name. */
extern const char *const kept_array_names[KEPT_KINDS];

/* The gradient is cut into rows of this many floats to sum its squares in a fixed order. */
enum { NORM_ROW = 1024 };

/* All its arrays are laid out like the parameters. */
typedef struct {
    /* Set by the caller, who owns them. */
    const settings *settings;
    const kernels *kernels;
    const network *network;
    const weight_copies *copies;
    const communicator *ranks;
    float *parameters;
    float *kept[KEPT_KINDS]; /* NULL unless optimiser_keeps it */
    float *gradient;         /* the layers', and then that of the lookups, in whole NORM_ROWs */
    size_t gradient_count;
    size_t more_gradients, gradient_spacing; /* the layers' may come in parts: see update_block */
    lookups lookups;

    float *row_squares;
    void *room; /* the method's own */
} optimiser;

typedef struct {
    bool (*keeps)(const settings *s, kept_array array); /* KEPT_FIRST or KEPT_SECOND */
    /* Sets the kind and the constants of the rule that the kernels apply to each weight. NULL for
     * BFGS, whose update is in bfgs.h. */
    void (*set_rule)(update_rule *r, const settings *s, size_t step);

    /* Only for a method that must see a hidden layer's whole matrix at once. Every thread calls
     * `update_hidden`, which updates all those matrices, and leaves the rest to the rule. */
    status (*allocate)(optimiser *o, pool *memory);
    void (*update_hidden)(const optimiser *o, const update_rule *r, member me);
} optimiser_method;

extern const optimiser_method sgd_method, adamw_method, muon_method, bfgs_method;

bool optimiser_keeps(const settings *s, kept_array array);
status optimiser_allocate(optimiser *o, pool *memory);

/* Whether a block can be updated without seeing the rest of the gradient. */
bool optimiser_is_local(const optimiser *o);

/* `step` counts from 0. */
update_rule optimiser_rule(const settings *s, size_t step, double rate);

/* Lists the rows that updating a block will read, and returns their count: for each of the block's,
 * 1 + KEPT_KINDS at the most. */
size_t optimiser_block_rows(const optimiser *o, const update_rule *r, size_t layer_index,
                            weight_block block, const float **rows);

/* Updates a block from `gradient`, whose first element is the block's, or if that is NULL from the
 * optimiser's own. */
void optimiser_update_block(const optimiser *o, const update_rule *r, size_t layer_index,
                            weight_block block, const matrix *gradient);

/* For a step whose blocks were updated one by one: what is left. Every thread calls this. */
void optimiser_update_table(const optimiser *o, const update_rule *r, member me);

/* Updates everything from the whole gradient. Every thread calls this, with a block of each layer.
 */
void optimiser_update(const optimiser *o, update_rule r, const weight_block *blocks, member me);

/* For methods: a layer's whole matrix, and the rule as it applies to that. */
update_block optimiser_matrix(const optimiser *o, size_t layer_index);
update_rule optimiser_matrix_rule(const optimiser *o, const update_rule *r, size_t layer_index);
