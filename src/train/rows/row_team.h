/* A rank's threads at work on a stretch of raw rows, a batch at a time. The caller's thread reads
 * the next batch while the others begin on this one. */
#pragma once

#include "data/row_source.h"

/* Rows that were read, in memory that outlasts the next read. */
typedef struct {
    raw_rows rows;
    double *values;
    size_t capacity;
} kept_rows;

/* It must not move. */
typedef struct {
    row_source view; /* the source as the rows show it, which finds their places by reading again */
    row_source *source;
    size_t threads;
    range unread;

    kept_rows current, next;
    bool may_read_ahead, has_next;
    status failure; /* with `message`: of reading the next */
    char message[STATUS_MESSAGE_SIZE];
} row_team;

void row_team_start(row_team *t, row_source *source, size_t threads);
void row_team_seek(row_team *t, range stretch);

/* The next rows of the stretch, valid until the next call. A count of 0 is its end. */
status row_team_read(row_team *t, raw_rows *rows);

/* It may be called twice for a row that it refuses, and for other rows after that one. */
typedef status (*row_work)(void *context, const raw_rows *rows, size_t i, size_t thread);

/* Calls `work` for each of the rows `some`, in any order. The failure is that of the first. */
status row_team_run(row_team *t, const raw_rows *rows, range some, row_work work, void *context);

/* Whether this many rows would repay waking the threads. No batch does while another job wants
 * their cores, as a thread's wait for its turn there is many times the batch's work. */
bool row_team_shares(const row_team *t, size_t count);

void row_team_free(row_team *t);
