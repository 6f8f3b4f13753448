/* Turns CSV and IDX files into a prepared dataset. dataset.h has the trainer's way in. */
#pragma once

#include "base/progress.h"
#include "data/table.h"

typedef struct {
    const names *paths;
    table_request request;
    bool needs_target;
    const char *output;
    const progress *progress;
} conversion;

/* Like dataset_convert, but the target may be left for later. */
status convert_files(const names *paths, const data_options *options, bool needs_target,
                     const char *output, const progress *p);

status convert_csv(const conversion *job);
