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

/* The rows that this rank is to read, at the first of which it leaves the source. One that cannot
 * seek and is not divided is read by the lead alone, and the other ranks need only its name and its
 * schema. */
range held_out_rows_begin(row_source *source, const communicator *ranks);

/* Collective. The lead passes on the rows that it alone reads. */
status held_out_rows_load(holdout *h, census *seen, row_source *source, communicator *ranks,
                          const progress *p, held_out_totals *totals);
