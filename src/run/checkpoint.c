/* The checkpoint file: a model file with the rest of a run beside it. See docs/formats.md. */
#include "run/checkpoint.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/requirements.h"

/* An entry in one of the file's JSON texts. An optional one that a file lacks is zero, so a new
 * entry must be optional, and its zero must suit a run that was stored without it. */
typedef struct {
    const char *name;
    enum {
        ENTRY_HASH,
        ENTRY_COUNT,
        ENTRY_CHOICE,
        ENTRY_FLAG,
        ENTRY_REAL,
        ENTRY_TEXT,
        ENTRY_JSON
    } kind;
    size_t offset;
    bool is_optional;
} stored_entry;

#define STATE(field) .offset = offsetof(checkpoint, state.field)
#define LOG(field) .offset = offsetof(checkpoint, log.field)
#define OPTIONAL .is_optional = true

// clang-format off
static const stored_entry state_entries[] = {
    {"run_id",                 ENTRY_HASH,   LOG(run_id)},
    {"data_fingerprint",       ENTRY_HASH,   LOG(data_fingerprint)},
    {"validation_fingerprint", ENTRY_HASH,   LOG(validation_fingerprint)},
    {"test_fingerprint",       ENTRY_HASH,   LOG(test_fingerprint)},
    {"step",                   ENTRY_COUNT,  STATE(position.step)},
    {"loss_sum",               ENTRY_REAL,   STATE(position.loss_sum)},
    {"loss_rows",              ENTRY_REAL,   STATE(position.rows)},
    {"recorded_step",          ENTRY_COUNT,  STATE(recorded_step)},
    {"best_step",              ENTRY_COUNT,  STATE(best_step)},
    {"best_score",             ENTRY_REAL,   STATE(best_score)},
    {"stale",                  ENTRY_COUNT,  STATE(stale)},
    {"halvings",               ENTRY_COUNT,  STATE(halvings)},
    {"rounding",               ENTRY_CHOICE, STATE(bf16_layers)},
    {"finished",               ENTRY_FLAG,   STATE(finished)},
    {"calibration",            ENTRY_REAL,   STATE(calibration)},
    {"samples",                ENTRY_REAL,   STATE(samples), OPTIONAL},
    {"later_rules",            ENTRY_FLAG,   STATE(has_later_rules), OPTIONAL},
    {"refit_step",             ENTRY_COUNT,  STATE(refit_step), OPTIONAL},
    {"validated_steps",        ENTRY_COUNT,  STATE(validated_steps), OPTIONAL},
    {"save_seconds",           ENTRY_REAL,   LOG(save_seconds), OPTIONAL},
    {0}};

static const stored_entry note_entries[] = {
    {"settings",       ENTRY_JSON, LOG(settings)},
    {"requested",      ENTRY_JSON, LOG(requested), OPTIONAL},
    {"resumes",        ENTRY_JSON, LOG(resumes)},
    {"init_from",      ENTRY_TEXT, LOG(init_from), OPTIONAL},
    {"init_from_hash", ENTRY_TEXT, LOG(init_from_hash), OPTIONAL},
    {"left_out",       ENTRY_JSON, LOG(left_out), OPTIONAL},
    {"converted",      ENTRY_TEXT, LOG(converted), OPTIONAL},
    {"trials",         ENTRY_JSON, LOG(trials), OPTIONAL},
    {"test",           ENTRY_JSON, STATE(test_metrics), OPTIONAL},
    {"finished_model", ENTRY_JSON, LOG(finished_summary), OPTIONAL},
    {0}};
// clang-format on

status run_log_add_history(run_log *log, const char *text)
{
    size_t length = strlen(text);
    TRY(RESERVE(log->history, log->history_capacity, log->history_length + length + 1));
    memcpy(log->history + log->history_length, text, length + 1);
    log->history_length += length;
    return STATUS_OK;
}

status run_log_note_settings(json_t **place, const settings *s)
{
    json_replace(place, settings_to_json(s));
    return *place ? STATUS_OK
                  : REFUSE("a file or column name among the settings is not UTF-8 text: rename it");
}

/* NULL for a text or a JSON value that is not set. */
static json_t *entry_to_json(const stored_entry *f, const void *field)
{
    switch (f->kind) {
    case ENTRY_HASH:
        return json_sprintf("%016" PRIx64, *(const uint64_t *)field);
    case ENTRY_COUNT:
        return json_integer((json_int_t) * (const size_t *)field);
    case ENTRY_CHOICE:
        return json_integer(*(const int *)field);
    case ENTRY_FLAG:
        return json_integer(*(const bool *)field);
    case ENTRY_REAL:
        return json_real(*(const double *)field);
    case ENTRY_TEXT:
        return json_string(*(const char *const *)field);
    case ENTRY_JSON:
        break;
    }
    return json_incref(*(json_t *const *)field);
}

static json_t *entries_to_json(const checkpoint *c, const stored_entry *entries)
{
    json_t *object = json_object();
    for (const stored_entry *f = entries; f->name; f++)
        json_object_set_new(object, f->name, entry_to_json(f, (const char *)c + f->offset));
    return object;
}

static bool entry_from_json(const stored_entry *f, json_t *value, pool *memory, void *field)
{
    json_int_t whole = json_is_integer(value) ? json_integer_value(value) : -1;
    const char *text = json_string_value(value);
    switch (f->kind) {
    case ENTRY_HASH:
        *(uint64_t *)field = text ? strtoull(text, NULL, 16) : 0;
        return text;
    case ENTRY_COUNT:
        *(size_t *)field = (size_t)whole;
        return whole >= 0;
    case ENTRY_CHOICE:
        *(int *)field = (int)whole;
        return whole >= 0 && whole <= INT_MAX;
    case ENTRY_FLAG:
        *(bool *)field = whole > 0;
        return whole >= 0;
    case ENTRY_REAL:
        *(double *)field = json_number_value(value);
        return json_is_number(value);
    case ENTRY_TEXT:
        return text && pool_format(memory, field, "%s", text) == STATUS_OK;
    case ENTRY_JSON:
        break;
    }
    return (*(json_t **)field = json_incref(value));
}

static bool entries_from_json(checkpoint *c, const stored_entry *entries, const json_t *object)
{
    for (const stored_entry *f = entries; f->name; f++) {
        json_t *value = json_object_get(object, f->name);
        if (value ? !entry_from_json(f, value, &c->log.memory, (char *)c + f->offset)
                  : !f->is_optional)
            return false;
    }
    return true;
}

/* The arrays besides the parameters, numbered from 0: the optimiser's, and then the best. */
enum { ARRAYS = KEPT_KINDS + 1 };

typedef struct {
    char group[32];
    float **values;
} stored_array;

static stored_array array_at(train_state *s, size_t index)
{
    stored_array a = {"/best/layers", &s->best};
    if (index < KEPT_KINDS) {
        snprintf(a.group, sizeof a.group, "/optimizer/%s", kept_array_names[index]);
        a.values = &s->kept[index];
    }
    return a;
}

static status write_run(archive *a, checkpoint *c, pool *scratch)
{
    json_t *numbers = entries_to_json(c, state_entries), *notes = entries_to_json(c, note_entries),
           *arrays = json_array();
    json_object_set(notes, "validation", state_validation_metrics(&c->state));
    if (c->state.calibrated_metrics)
        json_object_set(notes, "uncalibrated", c->state.best_metrics);
    for (size_t i = 0; i < ARRAYS; i++)
        if (*array_at(&c->state, i).values)
            json_array_append_new(arrays, json_string(array_at(&c->state, i).group));
    json_object_set_new(numbers, "arrays", arrays);
    const char *numbers_text = NULL, *notes_text = NULL, *history = c->log.history;
    status s = json_to_text(numbers, JSON_EXACT, scratch, &numbers_text);
    TRY(json_to_text(notes, JSON_EXACT, scratch, &notes_text));
    TRY(s);
    TRY(archive_text(a, "/run/state", NULL, &numbers_text));
    TRY(archive_text(a, "/run/notes", NULL, &notes_text));
    TRY(archive_text(a, "/run/history", NULL, &history));
    return archive_doubles(a, "/run/seconds", c->state.seconds, TIME_KINDS);
}

/* Makes room for the arrays that are listed. Version 1 has no list, and has them all. */
static status allocate_arrays(train_state *s, const json_t *listed)
{
    for (size_t i = 0; i < ARRAYS; i++) {
        stored_array a = array_at(s, i);
        bool is_stored = !listed;
        for (size_t at = 0; at < json_array_size(listed); at++) {
            const char *group = json_string_value(json_array_get(listed, at));
            is_stored |= group && strcmp(group, a.group) == 0;
        }
        if (is_stored)
            TRY(parameters_allocate(&s->model.network, &s->memory, a.values));
    }
    return STATUS_OK;
}

static status read_entries(archive *a, checkpoint *c, const json_t *numbers, const json_t *notes)
{
    train_state *s = &c->state;
    json_t *validation = json_object_get(notes, "validation"),
           *uncalibrated = json_object_get(notes, "uncalibrated");
    s->best_metrics = json_incref(uncalibrated ? uncalibrated : validation);
    s->calibrated_metrics = json_incref(uncalibrated ? validation : NULL);
    bool is_whole =
        entries_from_json(c, state_entries, numbers) && entries_from_json(c, note_entries, notes);
    TRY(allocate_arrays(s, json_object_get(numbers, "arrays")));
    if (is_whole && json_is_object(c->log.settings) && json_is_array(c->log.resumes) &&
        s->bf16_layers <= BF16_ALL && s->best_step <= s->recorded_step &&
        s->recorded_step <= s->position.step && s->refit_step <= s->recorded_step &&
        (s->best || (!s->best_metrics && s->calibration == 0)))
        return STATUS_OK;
    return archive_damaged(a, "its account of the run is incomplete or disagrees with itself");
}

/* A file may count fewer kinds of time than this build does, or more. */
static status read_seconds(archive *a, train_state *s, pool *scratch)
{
    size_t count = archive_length(a, "/run/seconds");
    double *seconds = NULL;
    TRY(ALLOCATE(scratch, seconds, count));
    TRY(archive_doubles(a, "/run/seconds", seconds, count));
    memcpy(s->seconds, seconds, size_min(count, TIME_KINDS) * sizeof *seconds);
    return STATUS_OK;
}

static status read_run(archive *a, checkpoint *c, pool *scratch)
{
    const char *numbers_text = NULL, *notes_text = NULL, *history = NULL;
    TRY(archive_text(a, "/run/state", scratch, &numbers_text));
    TRY(archive_text(a, "/run/notes", scratch, &notes_text));
    TRY(archive_text(a, "/run/history", scratch, &history));
    TRY(run_log_add_history(&c->log, history));
    TRY(read_seconds(a, &c->state, scratch));
    json_t *numbers = json_loads(numbers_text, 0, NULL), *notes = json_loads(notes_text, 0, NULL);
    status s = read_entries(a, c, numbers, notes);
    json_decref(numbers);
    json_decref(notes);
    return s;
}

static status exchange(archive *a, void *context)
{
    checkpoint *c = context;
    bool writing = archive_is_writing(a);
    if (!writing && !stamp_is(archive_stamp(a), &checkpoint_format))
        return REFUSE("%s is not a checkpoint but an %s; --init-from starts a new run from a model",
                      archive_path(a), archive_stamp(a)->format);
    TRY(model_exchange(&c->state.model, a));
    pool scratch = {0};
    status s = writing ? write_run(a, c, &scratch) : read_run(a, c, &scratch);
    pool_free(&scratch);
    for (size_t i = 0; s == STATUS_OK && i < ARRAYS; i++) {
        stored_array array = array_at(&c->state, i);
        if (*array.values)
            s = parameters_exchange(&c->state.model.network, a, array.group, *array.values);
    }
    return s;
}

status checkpoint_write(checkpoint *c, const char *path, atomic_file *draft)
{
    stamp s = stamp_of(&checkpoint_format);
    requirements_list(&c->state.model, &s);
    return archive_write(path, &s, exchange, c, draft);
}

static status broadcast(void *ranks, void *bytes, size_t size)
{
    return communicator_broadcast(ranks, bytes, size);
}

status checkpoint_read(checkpoint *c, communicator *ranks, const char *path, bool *is_damaged)
{
    archive_relay relay = {!communicator_leads(ranks), broadcast, ranks};
    archive_reader reader = {requirement_is_met, exchange, c, .relay = &relay};
    status s = archive_read(NULL, path, &reader);
    *is_damaged = s == STATUS_BAD_INPUT && !reader.may_be_good;
    c->state.origin = ORIGIN_RUN;
    return s;
}

void checkpoint_free(checkpoint *c)
{
    state_free(&c->state);
    json_decref(c->log.settings);
    json_decref(c->log.requested);
    json_decref(c->log.resumes);
    json_decref(c->log.trials);
    json_decref(c->log.left_out);
    json_decref(c->log.finished_summary);
    free(c->log.history);
    pool_free(&c->log.memory);
    *c = (checkpoint){0};
}
