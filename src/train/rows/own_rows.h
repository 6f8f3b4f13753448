/* A plain pass over one rank's part of a table's rows. */
#pragma once

#include "base/progress.h"
#include "base/random.h"
#include "cluster/communicator.h"
#include "data/row_source.h"

typedef struct {
    row_source *source; /* it can seek */
    communicator *ranks;
    const progress *progress;
    const char *activity;
    status (*visit)(void *context, const raw_rows *rows, size_t i);
    void *context;
    const random_choice *drawn; /* the only rows to visit, or NULL for all */
    const range *inputs;        /* the only inputs that a visit looks at, or NULL for all */
} own_rows;

/* Visits the rows in order. It ends in no collective, though it checks in with the other ranks. */
status own_rows_visit(const own_rows *o);
