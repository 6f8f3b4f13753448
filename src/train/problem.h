/* What there is to learn from, and where the work is done. */
#pragma once

#include "base/progress.h"
#include "cluster/machine.h"
#include "data/row_source.h"

/* Every rank has the same rows. The sources stay the caller's. */
typedef struct {
    row_source *rows;       /* it must be able to seek */
    row_source *validation; /* in place of some of `rows`; or NULL */
    row_source *test;       /* scored once, at the end; or NULL */
    bool needs_checks;      /* the rows are as a user gave them, and not drawn from checked ones */
    uint64_t stamp;         /* changes whenever `rows` may have; 0 if that cannot be told */
    size_t fold;            /* that validates, under --folds */
} problem;

typedef struct {
    communicator *ranks;
    machine machine;
    const progress *progress; /* or NULL */
    const char *cache;        /* a folder for encoded rows, made on demand; NULL to write no file */
} workplace;
