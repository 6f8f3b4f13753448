/* What users say about their files: which columns to use, and how the text is written. */
#pragma once

#include "base/option.h"

/* Zeroed, it asks for every default. */
typedef struct {
    names target, features, ignore, categorical;
    char *weight;
    names missing;
    bool transpose, no_header;
    char *delimiter, *decimal, *encoding;
    char *labels; /* the IDX file of labels that goes with IDX images */
} data_options;

/* --target, --features, --ignore, --categorical and --weight. */
extern const option data_column_options[];

/* The rest: how to read a file, whatever is done with it. */
extern const option data_format_options[];
