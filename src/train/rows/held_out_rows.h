/* Reading a source of validation or test rows, of which each rank keeps a share. */
#pragma once

#include "base/progress.h"
#include "evaluate/holdout.h"
#include "train/rows/census.h"

/* What a source of held-out rows held, over all ranks. */
typedef struct {
    uint64_t fingerprint, rows; /* the rows that have a target */
    uint64_t new_labels;        /* those of them whose class the model lacks */
} held_out_totals;

/* Collective. */
status held_out_rows_load(holdout *h, census *seen, row_source *source, communicator *ranks,
                          const progress *p, held_out_totals *totals);
