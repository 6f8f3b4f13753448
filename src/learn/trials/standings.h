/* Who leads in the trials, who has won, and the table that shows it. */
#pragma once

#include "evaluate/metrics.h"

enum { ROUNDS = 2 };

/* A candidate, and how it has done. */
typedef struct {
    const char *recipe; /* its name, or NULL for one of the user's own */
    json_t *settings;
    double scores[ROUNDS]; /* lower is better; NaN for a round in which it has none */
    double seconds;
    const char *mishap; /* why it has no score, or NULL */
} entrant;

/* Puts the indices of up to `most` leaders of the first round in `leaders`. Returns how many. */
size_t standings_lead(const entrant *all, size_t count, size_t *leaders, size_t most);

/* The share by which scores on this many held-out rows may differ through luck alone. */
double standings_margin(size_t held_rows);

/* The first entrant within `margin` of the best, or `otherwise` if none has a score. */
size_t standings_winner(const entrant *all, size_t count, double margin, size_t otherwise);

/* Whether an entrant is worth training for a mixture: it is one of the `most` best, and either one
 * of the best two or not far behind. */
bool standings_qualify(const entrant *all, size_t count, size_t index, size_t most);

/* A new array with a flat object for each entrant: the options in which they differ, and how it
 * did. */
json_t *standings_to_json(const entrant *all, size_t count, size_t winner, metric judge);
