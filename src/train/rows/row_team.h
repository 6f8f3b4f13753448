/* A rank's threads at work on one batch of raw rows. */
#pragma once

#include "data/row_source.h"

/* It may be called twice for a row that it refuses, and for other rows after that one. */
typedef status (*row_work)(void *context, const raw_rows *rows, size_t i, size_t thread);

/* Calls `work` for each of the rows `some`, in any order. The failure is that of the first. */
status row_team_run(const raw_rows *rows, range some, size_t threads, row_work work, void *context);

/* `threads`, or 1 if these rows would not repay waking them. No batch does while another job wants
 * their cores, as a thread's wait for its turn there is many times the batch's work. */
size_t row_team_size(const raw_rows *rows, size_t count, size_t threads);
