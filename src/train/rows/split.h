/* Which rows train and which validate. Every rank decides the same for a row, on its own. */
#pragma once

#include "base/random.h"
#include "data/row_source.h"
#include "train/settings/settings.h"

typedef enum { ROW_TRAINS, ROW_VALIDATES, ROW_UNLABELLED, ROW_ROLES } row_role;

typedef struct {
    random_choice validating;
    bool is_ordered;
    bool takes_partial_targets;
} split;

split split_plan(const settings *s, size_t rows);
row_role split_role(const split *s, const raw_rows *rows, size_t i);

/* A well-mixed hash, equal for rows that must fall on the same side. It says nothing of a row's
 * role, so it can draw samples and folds from either side, and does so with no validation too. */
uint64_t split_key(const split *s, const raw_rows *rows, size_t i);

/* Whether the validation rows are the latest, so that folds by key would see the future. */
bool split_is_ordered(const split *s);
