/* Which rows train and which validate. Every rank decides the same for a row, on its own. */
#pragma once

#include "base/random.h"
#include "data/row_source.h"
#include "train/settings/settings.h"

typedef enum { ROW_TRAINS, ROW_VALIDATES, ROW_UNLABELLED, ROW_ROLES } row_role;

typedef struct {
    random_choice validating;
} split;

split split_plan(const settings *s, size_t rows);
row_role split_role(const split *s, const raw_rows *rows, size_t i);
