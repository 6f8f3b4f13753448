/* A run's data files, opened as the trainer's problem. */
#pragma once

#include "data/dataset.h"
#include "data/recording.h"
#include "run/request.h"
#include "run/resume.h"

typedef enum { HELD_VALIDATION, HELD_TEST, HELD_KINDS } held_out_kind;

/* Zeroed, it is empty. */
typedef struct {
    communicator *ranks;
    scan_team team; /* of those */
    dataset *rows, *held_out[HELD_KINDS];
    bool is_piped[HELD_KINDS];
    recording recordings[HELD_KINDS];
    text_share shares[HELD_KINDS]; /* this rank's, where held-out files are text */
    uint64_t stamp;                /* of the files that `rows` reads, or 0 */
    /* A dataset that this job made and no checkpoint names yet. Closing does not remove it. */
    char new_conversion[PATH_MAX];
} data_files;

/* Collective. Text is converted once, into the run folder. */
status data_files_open(data_files *d, const request *asked, const resumption *place, checkpoint *c,
                       const progress *p);

/* Before the held-out rows are first read, if they will be again: keeps those that come from pipes,
 * in or above `folder`. */
void data_files_record_pipes(data_files *d, const char *folder);

/* Collective, after that. Makes the held-out rows start again. */
status data_files_rewind(data_files *d, const settings *s, const train_state *state);

/* Its sources are valid until a rewind. */
problem data_files_problem(data_files *d);
void data_files_close(data_files *d);
