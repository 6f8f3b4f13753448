/* The candidates that trials choose among: the built-in recipes that suit the data, or --try's. */
#pragma once

#include "train/setup/defaults.h"
#include "train/trainer.h"

enum { MOST_CANDIDATES = 256 };

typedef struct {
    const recipe *recipe;
    const char *options; /* one of --try's texts, or NULL */
} candidate;

/* What candidates are made from. */
typedef struct {
    const settings *given; /* with the task, and with what reading the data settled */
    situation situation;
    const statistics *statistics;
} candidate_basis;

/* Lists those that differ, the plainest first. `list` has room for MOST_CANDIDATES. */
status candidates_list(const candidate_basis *b, candidate *list, size_t *count);

/* Gives the settings of a real run of a candidate, `stretch` times as long as its recipe's first
 * trial. They need freeing whatever happens, as do the next. */
status candidate_settle(const candidate_basis *b, candidate c, double stretch, settings *s);

/* The same for a trial on `rows` rows, which stays short whatever --epochs says. */
status candidate_settle_trial(const candidate_basis *b, candidate c, double stretch, size_t rows,
                              settings *s);

/* The weights of a network with these settings: roughly, since no featuriser is fitted yet. */
size_t candidate_weights(const candidate_basis *b, const settings *s);
