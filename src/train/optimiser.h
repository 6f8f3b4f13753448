/* From a gradient to new weights: SGD, AdamW or Muon, clipping, and the weights' copies. */
#pragma once

#include "train/muon.h"
#include "train/settings.h"

/* What training changes. Each array is laid out like the parameters. */
typedef struct {
    float *parameters;
    float *first;   /* momentum */
    float *second;  /* AdamW's mean square */
    float *average; /* of the parameters over recent steps, under --average */
} weights;

/* The gradient is cut into rows of this many floats to sum its squares in a fixed order. */
enum { NORM_ROW = 1024 };

typedef struct {
    const settings *settings;
    const pass *pass;
    weights weights;
    float *gradient; /* with zeros up to a whole NORM_ROW */
    float *row_squares;
    muon *muons; /* one per hidden layer, or NULL */
} optimiser;

/* The first four members are the caller's to set. */
status optimiser_allocate(optimiser *o, pool *memory);

/* Whether a piece can be updated without seeing the rest of the gradient. */
bool optimiser_is_local(const optimiser *o);

/* `step` counts from 0. */
update_rule optimiser_rule(const settings *s, size_t step, double rate);

/* Updates a piece from `gradient`, whose first element is the piece's. */
void optimiser_update_piece(const optimiser *o, const update_rule *r, size_t layer_index,
                            piece part, const matrix *gradient);

/* Updates everything from the whole gradient. Every thread of the team calls this. */
void optimiser_update(const optimiser *o, update_rule r, const piece *pieces, member me);

/* Renews a piece's other forms, if its layer has any. */
void optimiser_copy_piece(const optimiser *o, size_t layer_index, piece part);
