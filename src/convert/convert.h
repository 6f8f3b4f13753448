/* Turns CSV and IDX files into a prepared dataset. */
#pragma once

#include "base/progress.h"
#include "data/scan_team.h"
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

/* Refuses a name for the dataset that looks like an input's. */
status convert_check_output(const char *output);

/* Writes the files as one HDF5 dataset, atomically, recording the choice of columns.
 * Opened with these options, or with none, it gives the same rows. */
status convert_files(const names *paths, const data_options *options, bool needs_target,
                     const char *output, const progress *p);

/* Collective. The same dataset or the same refusal, from a team that shares what work it can. Only
 * its first process need see the files, and the dataset is whole once that one returns. */
status convert_files_together(const names *paths, const data_options *options, bool needs_target,
                              const char *output, const scan_team *team, const progress *p);
