/* A bounded sample of a table's rows. A row is drawn if a random number, which follows from its own
 * number, is under a share. So the sample is the same on any number of ranks. */
#pragma once

#include "cluster/communicator.h"
#include "train/rows/split.h"

/* A drawn row, as it passes between ranks. */
typedef struct {
    uint64_t number, key;
    uint64_t fold; /* 0 for a row that validates, else DRAW_TRAINS, until they are dealt anew */
    double place;  /* in the split */
    double weight, values[]; /* the inputs, then the targets */
} drawn_row;

enum { DRAW_TRAINS = 5 };

/* Zeroed, it is empty and not begun. */
typedef struct {
    size_t inputs, targets, entry_size;
    size_t most_rows; /* to train on; half as many may be held out */
    char *entries;
    size_t count, capacity; /* in entries, and in bytes */
    size_t offered[ROW_ROLES];
} draw;

draw draw_begin(const schema *columns);

static inline drawn_row *draw_at(const draw *d, size_t i)
{
    return (drawn_row *)(void *)(d->entries + i * d->entry_size);
}

bool draw_takes(size_t number, double share);
status draw_add(draw *d, const split *s, const raw_rows *rows, size_t i, bool validates);

/* Keeps those of the entries from `first` on that smaller shares still draw. */
void draw_thin(draw *d, size_t first, double training_share, double validation_share);

/* For each of a rank's rows, while nobody knows how many have each role. It keeps all that could be
 * in the sample, and draw_settle then drops the rest. */
status draw_offer(draw *d, const split *s, const raw_rows *rows, size_t i, row_role role);
void draw_settle(draw *d, size_t training_rows, size_t validation_rows);

/* Collective. Replaces the entries from `first` on by those of all ranks. */
status draw_join(draw *d, size_t first, communicator *ranks);

void draw_free(draw *d);
