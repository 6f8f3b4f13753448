/* One process's share of some CSV files, which a team cuts into equal runs of bytes.
 *
 * A cut is only very likely to lie between two rows. But the first share does begin with a row, and
 * one that ends within a row is refused, so all the cuts are right if every share can be read. If
 * any cannot, for whatever reason, one process must read all the files and say what is wrong. */
#pragma once

#include "base/progress.h"
#include "data/scan_team.h"
#include "formats/table/table.h"

/* Zeroed, it is not yet weighed. */
typedef struct {
    bool is_divided; /* the same on every process. Without it, the rest means nothing */
    size_t bytes;    /* in all the files */
    size_t sharers;  /* processes whose share is not empty */
    range files;
    text_stretch ends; /* the beginning in the first of those, and the end in the last */

    bool is_counted;
    range rows;         /* among those of all the files */
    size_t rows_before; /* in its first file */
} text_share;

/* Collective, as are the next two. Sets `is_divided` if every process sees the same ordinary files,
 * and they are large enough to repay it. It reads none. */
status text_share_weigh(text_share *s, const names *paths, const scan_team *team);

/* Finds the share. Text that is compressed or not UTF-8 is cut only between files. */
status text_share_cut(text_share *s, const names *paths, const table_request *request,
                      const scan_team *team);

/* Reads the share once, so that its rows and lines have their numbers in the whole. */
status text_share_count(text_share *s, const names *paths, const table_request *request,
                        const scan_team *team, const progress *p);

/* Keeps one of the share's files, just opened, to the share's rows. */
status text_share_confine(const text_share *s, size_t file, table *t);
