/* Training the networks of a run with folds, one phase at a time. Every function here that returns
 * a status is collective. The phases, in order:
 *
 *     trainer_read, then any trials, fold_run_plan, fold_run_start,
 *     fold_run_advance until the roster has no next trainee, and fold_results_make
 *
 * On a small table each network is trained by one rank alone, so they go side by side and have the
 * same bits on any number of ranks. On a large one they take turns, each over all the ranks. */
#pragma once

#include "learn/folds/jury.h"
#include "learn/folds/turn.h"

/* Zeroed but for its roster, it is ready to plan. It must not move. */
typedef struct {
    roster *roster;

    const settings *given;
    settings first; /* the first trainee's, with which the run was planned */
    row_source *rows;
    uint64_t stamp;
    const workplace *at;
    split split;
    size_t outputs, threads, held_out_bytes;
    size_t most_at_once; /* trainees that a rank has room for */
    bool is_small;

    fold_table table;     /* taken when it is first needed */
    fold_table residuals; /* its rows, with the errors out of fold as targets; likewise */
    mixture mixture;      /* likewise, once it `is_mixed` */
    bool is_mixed;
    turn turn; /* on a large table, the trainee that is under way */
} fold_run;

/* In place of trainer_plan. It plans the first trainee in `t`, which checks all that a plan checks,
 * and completes a new run's roster. The plan's `rank_bytes` are the whole run's. `t` is not
 * trained, and its `at` must outlive the run. */
status fold_run_plan(fold_run *f, trainer *t);

/* Frees all of `t` but its plan, and reads the rows of a small table. */
status fold_run_start(fold_run *f, trainer *t);

/* Trains until the trainees' steps together reach `limit`, or for about `seconds`, or until there
 * is a request to stop. It may return sooner. It fails once no recipe is left that has not
 * diverged.
 */
status fold_run_advance(fold_run *f, size_t limit, double seconds);

/* Readies the roster to be stored. */
status fold_run_check(fold_run *f);

/* Reads `table`, unless that is done. */
status fold_run_take_table(fold_run *f);

/* Chooses `mixture`, unless that is done. The recipes must be over, and `table` read if
 * mixing_is_needed. */
status fold_run_mix(fold_run *f);

void fold_run_drop_tables(fold_run *f);
void fold_run_free(fold_run *f);
