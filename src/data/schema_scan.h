/* Looks through HDF5 files to learn which columns to train on, and what their values mean. */
#pragma once

#include "base/progress.h"
#include "data/scan_team.h"
#include "formats/text/options.h"
#include "model/features/schema.h"

/* A zeroed scan is empty. */
typedef struct {
    schema schema;
    char *weight;
    size_t *file_rows;      /* one count for each file */
    names arrays;           /* a line for each array, with the rows and columns that it became */
    names left_out;         /* columns that are not used */
    names reasons;          /* one for each of those */
    size_t unit_rows;       /* that the conversion of the first file skipped */
    bool has_wide_integers; /* a target that is read as numbers is stored in 64 bits in some file */
    bool draws_on_other_files; /* one of the files does */
} schema_scan;

/* Collective. The scan needs freeing whatever happens. */
status schema_scan_files(const names *paths, const data_options *options, bool needs_target,
                         const scan_team *team, const progress *p, schema_scan *s);

void schema_scan_free(schema_scan *s);
