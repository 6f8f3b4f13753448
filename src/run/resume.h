/* Whether a run starts or goes on, and from which checkpoint. docs/resuming.md is the contract. */
#pragma once

#include "run/checkpoint.h"
#include "run/events.h"
#include "run/folder.h"

typedef struct {
    /* Set by the caller. */
    settings *settings;
    folder *folder;
    communicator *ranks;
    const observer *told;

    pool memory;
    const char *from;       /* the checkpoint that this job goes on from, or NULL */
    const char *home;       /* the folder of the checkpoint that --resume named */
    const char *fresh_mark; /* the path of the folder's FRESH_MARK_FILE */
    bool has_changes;       /* to the stored settings or test data */
    bool has_folds;         /* the stored run */
} resumption;

/* Collective. Names the run folder. If there is a checkpoint to go on from, loads it, checks the
 * settings against it, and fills in those that were left unset. */
status resume_find(resumption *r, checkpoint *c);

/* Whether the job goes on from this file of the run folder. */
bool resume_is_from(const resumption *r, run_file file);

/* The refusal of a difference from the stored run, which the arguments describe. */
status resume_refuse(const resumption *r, const char *format, ...) PRINTF_LIKE(2, 3);

/* The lead's, once a run is sure to start. Carries out --fresh, or checks that no other run has
 * appeared in the folder. */
status resume_clear_folder(resumption *r);
