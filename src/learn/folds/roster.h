/* The networks of a run with folds, and how far each has got. Every rank has the same roster. */
#pragma once

#include "train/history.h"

enum { MOST_RECIPES = 16 };

typedef enum { STAGE_WAITING, STAGE_BEGUN, STAGE_FINISHED, STAGE_DIVERGED } trainee_stage;

extern const char *const trainee_stage_names[];

/* One recipe's network for one fold. Once it has finished, its model has the final parameters, and
 * `state.best` has the last ones that had not learnt from its fold. */
typedef struct {
    json_t *recipe;   /* its name, as a string */
    json_t *settings; /* all settled once it has begun */
    trainee_stage stage;
    size_t planned_steps; /* 0 until it has begun */
    train_state state;
    history history;
} trainee;

/* A zeroed roster is empty. Trainees are in order of recipe, and then of fold. */
typedef struct {
    size_t folds;
    size_t recipes;    /* that predict the targets */
    bool learns_noise; /* a last recipe learns the size of the others' errors */
    trainee *trainees;
    size_t count, capacity;
} roster;

/* Adds a trainee for each fold, each with a seed of its own. */
status roster_add_recipe(roster *r, const char *name, const settings *s);

/* Adds the recipe for the noise, after the others. */
status roster_add_noise(roster *r, const settings *given);

static inline trainee *roster_trainee(const roster *r, size_t recipe, size_t fold)
{
    return &r->trainees[recipe * r->folds + fold];
}

static inline bool roster_is_noise(const roster *r, size_t index)
{
    return index >= r->recipes * r->folds;
}

static inline bool trainee_is_over(const trainee *t)
{
    return t->stage == STAGE_FINISHED || t->stage == STAGE_DIVERGED;
}

/* The first trainee with work to do, or the count. */
size_t roster_next(const roster *r);

/* Whether none of a recipe's trainees has diverged. */
bool roster_can_use(const roster *r, size_t recipe);

/* Whether any recipe that predicts the targets can still be used. */
bool roster_has_hope(const roster *r);

/* The steps of all the trainees together, taken and planned. A trainee that has not begun is taken
 * to be as long as the last that has. */
size_t roster_steps(const roster *r);
size_t roster_planned_steps(const roster *r);

/* Gives a trainee's settings, with the machine's options from `given`. They need freeing. */
status trainee_settings(const trainee *t, const settings *given, settings *s);

/* Puts all the histories in one, with a first column for the member's number. */
status roster_join_histories(const roster *r, history *all);

status roster_exchange(roster *r, archive *a);
void roster_require(const roster *r, stamp *s);

/* Collective. Gives the other ranks a trainee that the rank `from` has worked on. */
status roster_share(roster *r, size_t index, communicator *ranks, size_t from);
void roster_free(roster *r);
