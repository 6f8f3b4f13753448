/* Users' files as one table of raw rows. Reading knows types and codes, and no statistics.
 * Memory does not grow with the number of rows. One thread makes all calls. */
#pragma once

#include "data/row_source.h"
#include "data/schema_scan.h"
#include "data/text_share.h"

typedef struct dataset dataset;

/* Opens HDF5 files to train on: chooses the inputs, targets and weight, and finds the levels. */
status dataset_open(const names *paths, const data_options *options, const progress *p,
                    dataset **opened);

/* Collective. The same, by a team. */
status dataset_open_together(const names *paths, const data_options *options, const scan_team *team,
                             const progress *p, dataset **opened);

/* Opens files that have not changed since a scan found these columns and left these notes
 * (scan_notes.h). It scans nothing. */
status dataset_open_again(const names *paths, const data_options *options, const schema *found,
                          const json_t *notes, dataset **opened);

/* Touches no file. Its source has a name and a schema, for rows that another process reads. */
status dataset_open_unread(const names *paths, const schema *wanted, dataset **opened);

/* Opens files of any kind as rows for a model: columns are matched to `wanted` by name, and
 * categories by their text. A target's label that `wanted` lacks is refused when it is read.
 * The weights are options->weight; else `usual_weight`, if that is not NULL and the first file has
 * it; else what that file records. */
status dataset_open_as(const names *paths, const data_options *options, const schema *wanted,
                       const char *usual_weight, dataset **opened);

/* Like dataset_open_as with no targets, but the columns `kept` can also be had as they are. */
status dataset_open_keeping(const names *paths, const data_options *options, const schema *wanted,
                            const names *kept, dataset **opened);

/* Counts the rows of HDF5 files that dataset_open_as opened, so that its source can seek, as that
 * of a dataset from dataset_open always can. It also finds which inputs they store as bytes. */
status dataset_count_rows(dataset *d);

/* Collective. Keeps the CSV files that dataset_open_as opened to this process's share, if they can
 * be divided. `share` has been weighed. */
status dataset_divide(dataset *d, text_share *share, const scan_team *team, const progress *p);

/* The same for files that are opened again, with the share that dataset_divide found. */
void dataset_keep_to(dataset *d, const text_share *share);

/* Makes a column, which need not be an input, give the rows' keys; NULL for none. If it
 * `is_ordered`, it must hold dates or numbers. */
status dataset_use_key(dataset *d, const char *name, bool is_ordered);

/* Whether --features names this input by itself, now or when the file was prepared. */
bool dataset_insists_on(const dataset *d, const char *name);

/* Takes one of the inputs that dataset_open found out of the rows. */
status dataset_leave_out(dataset *d, size_t input, const char *reason);

/* From now on a label that the schema lacks is CATEGORY_UNKNOWN, and is not refused. */
void dataset_accept_new_labels(dataset *d);

/* NULL for no dataset. */
row_source *dataset_source(dataset *d);

/* What each column became, and what was left out. */
const schema_scan *dataset_scan(const dataset *d);

/* How much has been read, from 0 to 1. */
double dataset_fraction(const dataset *d);

/* Before the first read: one of the files, with the columns in use, or NULL past the last. It is
 * valid until the next call, and reading starts from it. */
status dataset_table(dataset *d, size_t file, table **t);

/* The kept columns, of which a glob may name several. */
size_t dataset_kept_count(const dataset *d);

typedef struct {
    const char *name;  /* as the file spells it; valid until the next read */
    element_type type; /* of its numbers, or ELEMENT_STRING */
} kept_column;

/* Before the first read: one of the kept columns. */
kept_column dataset_kept_column(const dataset *d, size_t k);

/* A kept column's exact text, in one of the rows just read. Valid until the next call. */
span dataset_kept_text(dataset *d, size_t k, size_t row);

/* Values read so far that were a category which `wanted` lacks. */
size_t dataset_unknown_count(const dataset *d);

/* Rows of nothing but delimiters that were passed over, in the files read to their end. */
size_t dataset_empty_count(const dataset *d);

/* The same for rows of units. */
size_t dataset_unit_row_count(const dataset *d);

/* `d` may be NULL. */
void dataset_close(dataset *d);
