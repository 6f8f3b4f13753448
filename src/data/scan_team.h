/* Processes that scan the same files together. Each reads a part of the rows, and all end with the
 * levels that one would have found alone. */
#pragma once

#include "base/memory.h"
#include "formats/text/levels.h"

typedef struct {
    size_t rank, size;
    /* Collective. Every process's bytes, joined in order. NULL for a process alone. */
    status (*join)(void *context, pool *memory, const void *mine, size_t size, byte_buffer *all);
    void *context;
} scan_team;

#define SCAN_ALONE ((scan_team){.size = 1})

/* Collective. For a process alone, `*all` is `mine` itself. */
status scan_team_join(const scan_team *team, pool *memory, void *mine, size_t size,
                      byte_buffer *all);

/* One column's levels. */
typedef struct {
    level_set all; /* in the files so far */
    level_set own; /* in this process's part of the current one */
} shared_levels;

/* Collective. Adds every process's `own` to `all`, in order, and empties it. */
status scan_team_merge(const scan_team *team, shared_levels *columns, size_t count);

/* Collective. Sets the flag if any process has. */
status scan_team_any(const scan_team *team, bool *flag);

void shared_levels_free(shared_levels *l);
