/* A trainer's state within an archive. */
#include "train/state_file.h"

#include <stdio.h>
#include <string.h>

#include "store/entries.h"

#define AT(field) .offset = offsetof(train_state, field)
#define OPTIONAL .is_optional = true

// clang-format off
static const stored_entry number_entries[] = {
    {"step",            ENTRY_COUNT,  AT(position.step)},
    {"loss_sum",        ENTRY_REAL,   AT(position.loss_sum)},
    {"loss_rows",       ENTRY_REAL,   AT(position.rows)},
    {"recorded_step",   ENTRY_COUNT,  AT(recorded_step)},
    {"best_step",       ENTRY_COUNT,  AT(best_step)},
    {"best_score",      ENTRY_REAL,   AT(best_score)},
    {"stale",           ENTRY_COUNT,  AT(stale)},
    {"halvings",        ENTRY_COUNT,  AT(halvings)},
    {"rounding",        ENTRY_CHOICE, AT(bf16_layers)},
    {"finished",        ENTRY_FLAG,   AT(finished)},
    {"calibration",     ENTRY_REAL,   AT(calibration)},
    {"samples",         ENTRY_REAL,   AT(samples), OPTIONAL},
    {"later_rules",     ENTRY_FLAG,   AT(has_version_2_rules), OPTIONAL},
    {"refit_step",      ENTRY_COUNT,  AT(refit_step), OPTIONAL},
    {"validated_steps", ENTRY_COUNT,  AT(validated_steps), OPTIONAL},
    {0}};

static const stored_entry note_entries[] = {
    {"test", ENTRY_JSON, AT(test_metrics), OPTIONAL},
    {0}};
// clang-format on

/* The arrays besides the parameters, numbered from 0: the optimiser's, and then the best. */
enum { ARRAYS = KEPT_KINDS + 1 };

static const char *const BFGS_GROUP = "/optimizer/bfgs";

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

static void write_entries(train_state *s, const state_papers *p)
{
    entries_to_json(number_entries, s, p->numbers);
    entries_to_json(note_entries, s, p->notes);
    json_object_set(p->notes, "validation", state_validation_metrics(s));
    if (s->calibrated_metrics)
        json_object_set(p->notes, "uncalibrated", s->best_metrics);
    json_t *arrays = json_array();
    for (size_t i = 0; i < ARRAYS; i++)
        if (*array_at(s, i).values)
            json_array_append_new(arrays, json_string(array_at(s, i).group));
    if (s->bfgs.size)
        json_array_append_new(arrays, json_string(BFGS_GROUP));
    json_object_set_new(p->numbers, "arrays", arrays);
}

static bool is_listed(const json_t *listed, const char *group)
{
    for (size_t at = 0; at < json_array_size(listed); at++) {
        const char *name = json_string_value(json_array_get(listed, at));
        if (name && strcmp(name, group) == 0)
            return true;
    }
    return false;
}

/* Makes room for the arrays that are listed. Version 1 has no list, and has them all. */
static status allocate_arrays(train_state *s, const json_t *listed)
{
    for (size_t i = 0; i < ARRAYS; i++) {
        stored_array a = array_at(s, i);
        if (!listed || is_listed(listed, a.group))
            TRY(parameters_allocate(&s->model.network, &s->memory, a.values));
    }
    return STATUS_OK;
}

static status read_entries(archive *a, train_state *s, const state_papers *p)
{
    json_t *validation = json_object_get(p->notes, "validation"),
           *uncalibrated = json_object_get(p->notes, "uncalibrated");
    s->best_metrics = json_incref(uncalibrated ? uncalibrated : validation);
    s->calibrated_metrics = json_incref(uncalibrated ? validation : NULL);
    bool is_whole = entries_from_json(number_entries, p->numbers, &s->memory, s) &&
                    entries_from_json(note_entries, p->notes, &s->memory, s);
    TRY(allocate_arrays(s, json_object_get(p->numbers, "arrays")));
    if (is_whole && s->bf16_layers <= BF16_ALL && s->best_step <= s->recorded_step &&
        s->recorded_step <= s->position.step && s->refit_step <= s->recorded_step &&
        (s->best || (!s->best_metrics && s->calibration == 0)))
        return STATUS_OK;
    return state_papers_refuse(a);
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

static status exchange_account(train_state *s, archive *a, state_papers *p, pool *scratch)
{
    if (archive_is_writing(a))
        write_entries(s, p);
    TRY(archive_json(a, "/run/state", &p->numbers));
    TRY(archive_json(a, "/run/notes", &p->notes));
    if (archive_is_writing(a))
        return archive_doubles(a, "/run/seconds", s->seconds, TIME_KINDS);
    s->origin = ORIGIN_RUN;
    TRY(read_seconds(a, s, scratch));
    return read_entries(a, s, p);
}

status state_exchange(train_state *s, archive *a, state_papers *papers)
{
    TRY(model_exchange(&s->model, a));
    pool scratch = {0};
    status result = exchange_account(s, a, papers, &scratch);
    pool_free(&scratch);
    for (size_t i = 0; result == STATUS_OK && i < ARRAYS; i++) {
        stored_array array = array_at(s, i);
        if (*array.values)
            result = parameters_exchange(&s->model.network, a, array.group, *array.values);
    }
    if (result || !is_listed(json_object_get(papers->numbers, "arrays"), BFGS_GROUP))
        return result;
    return bfgs_state_exchange(&s->bfgs, &s->model.network, &s->memory, a, BFGS_GROUP);
}

status state_papers_refuse(const archive *a)
{
    return archive_damaged(a, "its account of the run is incomplete or disagrees with itself");
}

void state_papers_free(state_papers *papers)
{
    json_decref(papers->numbers);
    json_decref(papers->notes);
}
