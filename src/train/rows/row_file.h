/* The cache file of one rank: a header, the statistics, checksums, its shard slab by slab, and
 * its validation rows. It has its name only once it is whole. It can always be made again from the
 * data, so it is in the machine's own layout, and one that does not match is never an error. */
#pragma once

#include "evaluate/holdout.h"
#include "store/file.h"
#include "train/rows/batch_order.h"

typedef struct {
    uint64_t source_key; /* of all that the statistics follow from */
    uint64_t rows_key;   /* of all that the encoded rows follow from */
    uint64_t statistics_bytes, shard_bytes, scored_bytes;
    uint64_t sum_count; /* one for each slab, and one for the validation rows */
    uint64_t unusable;  /* among the validation rows' values */
    uint64_t check;     /* of the words above, the statistics and the sums */
} row_file_header;

/* Zeroed, it is closed. */
typedef struct {
    row_file_header header;
    byte_buffer statistics; /* as statistics_pack gives them */
    batch_order order;      /* these two are set by the caller, before rows are moved */
    size_t stride;
    /* Each part's checksum. Writing adds to it and reading takes from it, so it is 0 again once all
     * of the part has come back as it was written. */
    uint64_t *sums;

    pool memory;
    const char *folder, *name, *path;
    atomic_file draft;
    bool is_open;
    int descriptor;
    int direct;  /* the same file with O_DIRECT, or 0 or less for none */
    bool is_new; /* this process wrote it */
} row_file;

status row_file_name(row_file *f, const char *folder, size_t rank);

/* Reads the header and the statistics, if there is a whole file with this source key. */
bool row_file_open(row_file *f, uint64_t source_key);

/* Replaces any file by a draft, which has room for all that the header promises. It fails unless
 * the disk has `spare` bytes more. */
status row_file_begin(row_file *f, size_t spare);

/* The file stays open. */
status row_file_commit(row_file *f);

/* Moves consecutive rows of the shard between `values` and their places in the slabs. */
status row_file_move_rows(const row_file *f, bool writes, range rows, float *values);

/* Moves all the validation rows. */
status row_file_move_scored(const row_file *f, bool writes, holdout *h);

/* Whether all that was read, if every slab and validation row was read once, is what was written.
 * Without `has_read_slabs` it goes by the validation rows alone. */
bool row_file_was_intact(const row_file *f, bool has_read_slabs);

/* Any thread may call these two. They return false with errno set. A slab is checked the first time
 * that it is read. */
bool row_file_read_slab(const row_file *f, size_t slab, float *values);
bool row_file_read_row(const row_file *f, size_t stratum, size_t row, float *values);

/* The failure to read, for an errno. A file that was found to be damaged is removed. */
status row_file_cannot_read(const row_file *f, int error);

/* Removes any draft. The names and the header stay. */
void row_file_close(row_file *f);
void row_file_free(row_file *f);

/* Removes the files of the ranks from `first` on. From 0, it removes the folder too. */
void row_file_clear(const char *folder, size_t first);
