/* Muon: momentum, made nearly orthogonal by Newton-Schulz iteration, as a matrix's update. */
#pragma once

#include "train/team.h"

/* Room for one layer's update X, turned if need be so that it is wide. */
typedef struct {
    size_t rows, columns;
    matrix wide[2], tall; /* X before and after an iteration, and X^T */
    matrix gram, factor;
    float *row_squares;
} muon;

status muon_allocate(muon *m, pool *memory, const kernels *k, const layer *l);

/* Every thread of the team calls this. `b` is the layer's whole matrix, whose `first` is the
 * momentum, and `r->beta1` is its decay. */
void muon_update(const muon *m, const kernels *k, const update_rule *r, const update_block *b,
                 member me);
