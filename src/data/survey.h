/* Looks through HDF5 files to learn which columns to train on, and what their values mean. */
#pragma once

#include <stdio.h>

#include "base/progress.h"
#include "data/options.h"
#include "model/schema.h"

/* A zeroed survey is empty. */
typedef struct {
    schema schema;
    char *weight;
    size_t *file_rows; /* one count for each file */
    names arrays;      /* a line for each array, with the rows and columns that it became */
    names left_out;    /* columns, */
    names reasons;     /* and the reason for each */
} survey;

/* The survey needs freeing whatever happens. */
status survey_files(const names *paths, const data_options *options, bool needs_target,
                    const progress *p, survey *s);

/* See dataset_describe. */
void survey_describe(const survey *s, FILE *out);
void survey_free(survey *s);
