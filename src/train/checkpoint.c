/* The checkpoint file: a model file with the rest of a run beside it. See docs/formats.md. */
#include "train/checkpoint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model/description.h"

const char *const time_names[] = {"total",   "load",       "compute", "allreduce",
                                  "waiting", "validation", "io"};

typedef struct {
    const char *name;
    enum { FIELD_HASH, FIELD_COUNT, FIELD_REAL } kind;
    size_t offset;
} state_field;

#define AT(field) offsetof(run_state, field)
static const state_field state_fields[] = {
    {"run_id", FIELD_HASH, AT(run_id)},
    {"data_fingerprint", FIELD_HASH, AT(data_fingerprint)},
    {"validation_fingerprint", FIELD_HASH, AT(validation_fingerprint)},
    {"test_fingerprint", FIELD_HASH, AT(test_fingerprint)},
    {"step", FIELD_COUNT, AT(position.step)},
    {"loss_sum", FIELD_REAL, AT(position.loss_sum)},
    {"loss_rows", FIELD_REAL, AT(position.rows)},
    {"recorded_step", FIELD_COUNT, AT(recorded_step)},
    {"best_step", FIELD_COUNT, AT(best_step)},
    {"best_score", FIELD_REAL, AT(best_score)},
    {"stale", FIELD_COUNT, AT(stale)},
    {"halvings", FIELD_COUNT, AT(halvings)},
    {"rounding", FIELD_COUNT, AT(rounding)},
    {"finished", FIELD_COUNT, AT(finished)},
    {"calibration", FIELD_REAL, AT(calibration)},
    {"samples", FIELD_REAL, AT(samples)},
    {"save_seconds", FIELD_REAL, AT(save_seconds)},
};

status checkpoint_start(checkpoint *c)
{
    c->notes = json_pack("{s:[]}", "resumes");
    return c->notes ? STATUS_OK : FAIL("out of memory");
}

status checkpoint_add_history(checkpoint *c, const char *text)
{
    size_t length = strlen(text);
    TRY(RESERVE(c->history, c->history_capacity, c->history_length + length + 1));
    memcpy(c->history + c->history_length, text, length + 1);
    c->history_length += length;
    return STATUS_OK;
}

static json_t *state_to_json(const run_state *state)
{
    json_t *object = json_object();
    for (const state_field *f = state_fields; f < state_fields + COUNT_OF(state_fields); f++) {
        const void *field = (const char *)state + f->offset;
        json_object_set_new(
            object, f->name,
            f->kind == FIELD_HASH    ? json_sprintf("%016" PRIx64, *(const uint64_t *)field)
            : f->kind == FIELD_COUNT ? json_integer((json_int_t) * (const size_t *)field)
                                     : json_real(*(const double *)field));
    }
    return object;
}

static bool state_from_json(run_state *state, const json_t *object)
{
    for (const state_field *f = state_fields; f < state_fields + COUNT_OF(state_fields); f++) {
        void *field = (char *)state + f->offset;
        const json_t *value = json_object_get(object, f->name);
        if (f->kind == FIELD_HASH && json_is_string(value))
            *(uint64_t *)field = strtoull(json_string_value(value), NULL, 16);
        else if (f->kind == FIELD_COUNT && json_is_integer(value) && json_integer_value(value) >= 0)
            *(size_t *)field = (size_t)json_integer_value(value);
        else if (f->kind == FIELD_REAL && json_is_number(value))
            *(double *)field = json_number_value(value);
        else
            return false;
    }
    return state->rounding <= ROUNDING_ALL && state->best_step <= state->recorded_step &&
           state->recorded_step <= state->position.step;
}

static status write_texts(checkpoint *c, archive *a, pool *scratch)
{
    const char *state = NULL, *notes = NULL, *history = c->history;
    TRY(json_to_text(state_to_json(&c->state), JSON_EXACT, scratch, &state));
    TRY(json_to_text(json_incref(c->notes), JSON_EXACT, scratch, &notes));
    TRY(archive_text(a, "/run/state", NULL, &state));
    TRY(archive_text(a, "/run/notes", NULL, &notes));
    return archive_text(a, "/run/history", NULL, &history);
}

static status read_texts(checkpoint *c, archive *a, pool *scratch)
{
    const char *state = NULL, *notes = NULL, *history = NULL;
    TRY(archive_text(a, "/run/state", scratch, &state));
    TRY(archive_text(a, "/run/notes", scratch, &notes));
    TRY(archive_text(a, "/run/history", scratch, &history));
    json_t *numbers = json_loads(state, 0, NULL);
    bool valid = state_from_json(&c->state, numbers);
    json_decref(numbers);
    c->notes = json_loads(notes, 0, NULL);
    if (!valid || !json_is_object(json_object_get(c->notes, "settings")))
        return archive_damaged(a, "its record of the run is incomplete or disagrees with itself");
    return checkpoint_add_history(c, history);
}

static status exchange(archive *a, void *context)
{
    checkpoint *c = context;
    bool writing = archive_is_writing(a);
    if (!writing && strcmp(archive_format(a), CHECKPOINT_FORMAT) != 0)
        return REFUSE("%s is not a checkpoint but an %s; --init-from starts a new run from a model",
                      archive_path(a), archive_format(a));
    TRY(model_exchange(&c->model, a));
    const char *groups[] = {"/optimizer/first", "/optimizer/second", "/optimizer/average",
                            "/best/layers"};
    float **arrays[] = {&c->first, &c->second, &c->average, &c->best};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (!writing)
            TRY(ALLOCATE(&c->memory, *arrays[i], c->model.network.parameter_count));
        TRY(network_exchange(&c->model.network, a, groups[i], *arrays[i]));
    }
    TRY(archive_doubles(a, "/run/seconds", c->state.seconds, TIME_KINDS));
    pool scratch = {0};
    status s = writing ? write_texts(c, a, &scratch) : read_texts(c, a, &scratch);
    pool_free(&scratch);
    return s;
}

status checkpoint_write(checkpoint *c, const char *path, replacement *draft)
{
    return archive_write(path, CHECKPOINT_FORMAT, exchange, c, draft);
}

status checkpoint_read(checkpoint *c, const file_image *image, const char *path)
{
    return archive_read(image, path, exchange, c);
}

void checkpoint_free(checkpoint *c)
{
    model_free(&c->model);
    json_decref(c->notes);
    free(c->history);
    pool_free(&c->memory);
    *c = (checkpoint){0};
}
