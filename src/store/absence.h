/* Finds data that an HDF5 dataset lacks, for which HDF5 would return zeros without a word. */
#pragma once

#include <stdint.h>

#include "base/names.h"
#include "store/packing.h"

typedef struct {
    const char *file_name, *dataset;
    /* A part that was never written is harmless if these make its fill value missing. */
    const packing *packing;
    const names *missing;
} absence_request;

/* The source files of virtual datasets. HDF5 takes a source that it cannot open for zeros, so they
 * are held open from the check to the last read. */
typedef struct open_sources open_sources;

/* Refuses a dataset with absent data, and lets one through that the file lacks. `*sources` starts
 * as NULL. */
status absence_check(int64_t file, const absence_request *request, open_sources **sources);

/* `sources` may be NULL. */
void absence_close_sources(open_sources *sources);
