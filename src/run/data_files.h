/* A run's data files, opened as the trainer's problem. */
#pragma once

#include "data/dataset.h"
#include "run/request.h"
#include "run/resume.h"

typedef enum { HELD_VALIDATION, HELD_TEST, HELD_KINDS } held_out_kind;

/* Zeroed, it is empty. */
typedef struct {
    communicator *ranks;
    scan_team team; /* of those */
    dataset *rows, *validation, *test;
    text_share shares[HELD_KINDS]; /* this rank's, where held-out files are text */
    uint64_t stamp;                /* of the files that `rows` reads */
    /* A dataset that this job made, and that no checkpoint names yet. Closing does not remove it.
     */
    char new_conversion[PATH_MAX];
} data_files;

/* Collective. Text is converted once, into the run folder. */
status data_files_open(data_files *d, const request *asked, const resumption *place, checkpoint *c,
                       const progress *p);

/* Collective. Opens the validation files anew, after they were read. A pipe's rows would be gone.
 */
bool data_files_can_rewind(const settings *s);
status data_files_rewind(data_files *d, const settings *s, const train_state *state);

/* Collective. Opens the held-out files of `d` again, all but pipes, in a zeroed `twin`. */
status data_files_open_twin(const data_files *d, const settings *s, const train_state *state,
                            data_files *twin);

problem data_files_problem(const data_files *d);
void data_files_close(data_files *d);
