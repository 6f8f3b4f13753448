/* Turns CSV and IDX files into a prepared dataset. */
#pragma once

#include "base/progress.h"
#include "formats/table/table.h"

typedef struct {
    const names *paths;
    table_request request;
    bool needs_target;
    const char *output;
    const progress *progress;
} conversion;

/* Whether any of the files is CSV or IDX, which ranks cannot read in place. */
status convert_is_needed(const names *paths, bool *needed);

/* Writes the files as one HDF5 dataset, atomically, recording the choice of columns.
 * Opened with these options, or with none, it gives the same rows. */
status convert_files(const names *paths, const data_options *options, bool needs_target,
                     const char *output, const progress *p);

status convert_csv(const conversion *job);
