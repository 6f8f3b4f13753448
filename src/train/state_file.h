/* A trainer's state within an archive. docs/formats.md describes it. */
#pragma once

#include "train/state.h"

/* The two JSON objects that hold the state's entries. The caller may keep its own there too. */
typedef struct {
    json_t *numbers, *notes;
} state_papers;

/* Writes or reads the model and all the rest. To write, `papers` holds two objects. Reading makes
 * them. They need freeing whatever happens. */
status state_exchange(train_state *s, archive *a, state_papers *papers);

/* The refusal of papers that cannot be right. */
status state_papers_refuse(const archive *a);
void state_papers_free(state_papers *papers);
