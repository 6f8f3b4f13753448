/* The run folder: its files, and its one writer. Only the lead touches it. */
#pragma once

#include "base/memory.h"
#include "store/file.h"

/* In the order in which --fresh moves them: a folder has a checkpoint for as long as possible. */
typedef enum {
    FILE_SUMMARY,
    FILE_METRICS,
    FILE_SETTINGS,
    FILE_MODEL,
    FILE_PREVIOUS,
    FILE_SAMPLE,
    FILE_TRIALS,
    FILE_OUT_OF_FOLD,
    FILE_CHECKPOINT,
    FILE_KINDS
} run_file;

#define CHECKPOINT_FILE "checkpoint.h5"
#define PREVIOUS_CHECKPOINT_FILE "checkpoint.prev.h5"
#define FRESH_MARK_FILE ".fresh" /* names the batch job whose --fresh began the run */
#define TRIAL_MEMO_FILE ".trials.json"
#define CACHE_FOLDER "cache" /* each rank writes a file of its own there */
#define CONVERTED_FILE_PREFIX "data-"
#define CONVERTED_FILE_FORMAT CONVERTED_FILE_PREFIX "%016llx.h5"

typedef struct {
    const char *path, *cache, *files[FILE_KINDS];
    bool is_claimed;
    bool was_inspected; /* it was searched for an old run while it was claimed */
    int lock;
    bool checkpoint_is_good; /* checkpoint.h5 was read or written by this process */
} folder;

status folder_name(folder *f, pool *memory, const char *path);

/* Creates the folder if need be, and takes its lock, which lasts as long as the process. */
status folder_claim(folder *f);

/* One of a run's files that the folder holds, or NULL. */
const char *folder_any_file(const folder *f);

/* Moves a run's files into a new subfolder, whose path it gives. */
status folder_move_aside(folder *f, pool *memory, const char **aside);

/* Puts a new checkpoint in place. At no instant is there none, and only a good one is kept. */
status folder_commit_checkpoint(folder *f, atomic_file *draft);

/* Whether summary.json has this status, and none of a run's results is missing. */
bool folder_status_is(const folder *f, const char *status_name);

void folder_release(folder *f);
