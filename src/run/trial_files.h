/* Trials in a run folder. Until the first checkpoint, a file there keeps the results so far, so
 * that a job which is stopped or killed among them loses only those that were under way. */
#pragma once

#include "learn/trials/trials.h"
#include "run/folder.h"
#include "run/request.h"

typedef struct {
    /* Set by the caller. */
    folder *folder;
    communicator *ranks;
    json_t *requested; /* the run's settings as they were given */

    trial_log log; /* of which the caller sets the held-out sources */
    size_t known;  /* results that earlier jobs left */
    bool is_fresh; /* any checkpoint in the folder is of a run that this one is to move aside */
} trial_files;

/* Collective. If --resume names a run that stopped before its first checkpoint, among its trials,
 * turns the request into the one that began that run, with its --fresh if it had that. */
status trial_files_recall_request(request *asked, communicator *ranks);

/* Collective. Runs trials_settle, with the results that the folder has. */
status trial_files_settle(trial_files *f, trainer *t);

/* The lead's, once a checkpoint holds the outcome. */
void trial_files_forget(const folder *f);

/* Writes the table of trials_settle as CSV. */
status trial_files_write_table(json_t *table, const char *path);
