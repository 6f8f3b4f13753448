/* What a job tells whoever is watching. */
#pragma once

#include "data/schema_scan.h"
#include "train/trainer.h"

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
    const char *resumed; /* the checkpoint that the job goes on from, or NULL */
    bool inherits_model; /* the run began with --init-from */
    json_t *trials;      /* their table, or NULL */
    size_t untried;      /* the candidates of a dry run, which has no trials */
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
    EVENT_FINISHED
} event_kind;

/* What it points to lasts only for the call. */
typedef struct {
    event_kind kind;
    const char *text;
    double fraction;
    const briefing *briefing;
    const standing *standing;
} event;

/* Zeroed, it hears nothing, as on every rank but the lead. */
typedef struct {
    void (*tell)(void *context, const event *e);
    void *context;
} observer;

void observer_tell(const observer *o, event e);
void observer_say(const observer *o, event_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
