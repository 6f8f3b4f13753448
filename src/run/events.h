/* What a job tells whoever is watching. */
#pragma once

#include "data/schema_scan.h"
#include "learn/folds/roster.h"

/* All that is known before the first step. */
typedef struct {
    const plan *plan;
    const train_state *state;
    const statistics *statistics;
    const held_out *validation, *test;
    const schema_scan *columns;
    const machine *machine;
    size_t ranks;
    const names *typed; /* the options on the command line */
    const char *folder;
    const char *resumed;   /* the checkpoint that the job goes on from, or NULL */
    bool inherits_model;   /* the run began with --init-from */
    json_t *trials;        /* their table, or NULL */
    size_t untried;        /* the candidates of a dry run, which has no trials */
    const roster *roster;  /* of a run with folds, whose plan is that of its first; or NULL */
    bool are_side_by_side; /* its networks, each on one rank */
} briefing;

/* Where training has got to. */
typedef struct {
    const plan *plan;
    const train_state *state;
    const record *record; /* the latest */
    double seconds_left;
    const char *model_file;
} standing;

typedef enum {
    EVENT_NOTE,    /* with `text` */
    EVENT_WARNING, /* with `text` */
    EVENT_WORK,    /* other than steps, with its name as `text`, and `fraction` */
    EVENT_PLAN,    /* with `briefing` */
    EVENT_STEPS,   /* with `standing`, as are the rest */
    EVENT_RECORD,  /* a row was added to metrics.csv */
    EVENT_FINISHED,
    EVENT_FOLDS_FINISHED /* with `summary` too, and with no plan or record */
} event_kind;

/* What it points to lasts only for the call. */
typedef struct {
    event_kind kind;
    const char *text;
    double fraction;
    const briefing *briefing;
    const standing *standing;
    json_t *summary;
} event;

/* Zeroed, it hears nothing, as on every rank but the lead. */
typedef struct {
    void (*tell)(void *context, const event *e);
    void *context;
} observer;

void observer_tell(const observer *o, event e);
void observer_say(const observer *o, event_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
