/* Which rows train and which validate. Every rank decides the same for a row, on its own. */
#pragma once

#include "base/random.h"
#include "data/row_source.h"
#include "train/settings/settings.h"

/* A row of weight zero counts as unlabelled, if the split skips those. */
typedef enum { ROW_TRAINS, ROW_VALIDATES, ROW_UNLABELLED, ROW_ROLES } row_role;

typedef struct {
    split_kind kind;
    double share;             /* of the rows that should validate */
    random_choice validating; /* the choice by row number; its key seeds the other kinds too */
    double bound;             /* under those, a row validates if its place is no greater */
    size_t input;             /* the value that --split names, or NAME_ABSENT */
    bool takes_partial_targets, skips_weightless;
    bool refits;

    /* Under --folds, a row is in the first fold whose bound is no less than its place. `share` is
     * then one fold's, and `fold` validates. Where the rows are ordered, so do all later rows. */
    size_t folds, fold;
    double fold_bounds[MOST_FOLDS];
} split;

/* Where a column of one value is among a row's inputs, or NAME_ABSENT. */
size_t split_find_input(const columns *inputs, const char *name);

/* All but the bound, where split_find_bound must find that. */
status split_plan(split *planned, const settings *s, const row_source *source);

/* A hash of what decides which labelled rows validate, but for the bound. */
uint64_t split_digest(const split *s);

row_role split_role(const split *s, const raw_rows *rows, size_t i);
bool split_has_label(const split *s, const raw_rows *rows, size_t i);

/* Gives the number of folds for a row that is in none, as the earliest of ordered rows are. */
size_t split_fold(const split *s, const raw_rows *rows, size_t i);

/* The row's value in the column that --split names, or else its number. */
double split_named_value(const split *s, const raw_rows *rows, size_t i);

/* Rows are held out from the lowest place up. */
double split_place(const split *s, const raw_rows *rows, size_t i);

/* A hash of a row's inputs, which no other row of the table has any effect on. */
uint64_t split_content(const raw_rows *rows, size_t i);

/* A well-mixed hash, equal for rows that must fall on the same side. It says nothing of a row's
 * role, so it can draw samples and folds from either side, and does so with no validation too. */
uint64_t split_key(const split *s, const raw_rows *rows, size_t i);

/* Whether the validation rows are the latest, so that folds by key would see the future. */
bool split_is_ordered(const split *s);

/* Whether a row is learnt from in the end. In a refit, those that have validated are. */
static inline bool split_learns(const split *s, row_role role)
{
    return role == ROW_TRAINS || (role == ROW_VALIDATES && s->refits);
}
