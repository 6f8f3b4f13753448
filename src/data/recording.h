/* A source that can be read only once, such as a pipe, made into one that can start again. */
#pragma once

#include "data/row_source.h"
#include "store/scratch.h"

enum { RECORDED_PARTS = 3 };

/* Zeroed, it is not begun. It must not move. */
typedef struct {
    row_source source, *original;
    const char *folder;
    scratch_array parts[RECORDED_PARTS]; /* the inputs, targets and weights so far */
    size_t count, next_row;
} recording;

/* The rows go to temporary files in or above `folder`. It and the original must outlive this. */
void recording_start(recording *r, row_source *original, const char *folder);

static inline void recording_rewind(recording *r)
{
    r->next_row = 0;
}

void recording_free(recording *r);
