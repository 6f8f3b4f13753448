/* A run's data files. */
#include "run/data_files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "convert/convert.h"
#include "formats/text/remembered.h"
#include "run/column_review.h"
#include "run/example.h"
#include "run/held_out_files.h"

/* Only these count when they are not set, so that a new option renames no stored conversion. */
static bool is_digested(const settings *s, const option *o)
{
    static const char *const always[] = {
        "target",    "features", "ignore",     "categorical", "weight", "missing",  "transpose",
        "delimiter", "decimal",  "date-order", "encoding",    "header", "no-header"};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        if (strcmp(o->name, always[i]) == 0)
            return true;
    return !o->names_files && settings_has(s, o->name);
}

/* A converted file is named by the text's contents and the way it is read. */
static status digest_text(const settings *s, const progress *p, uint64_t *digest)
{
    for (size_t i = 0; i < s->data.count; i++) {
        if (file_is_stream(s->data.items[i]))
            return REFUSE("%s is a pipe, which a run could not read again when it resumes; pipe "
                          "the table into 'ffnn_prepare - -o data.h5', and train on that",
                          s->data.items[i]);
        TRY(file_digest(s->data.items[i], p, digest));
    }
    if (s->reading.labels)
        TRY(file_digest(s->reading.labels, p, digest));
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name; o++)
            if (g->offset == offsetof(settings, reading) && is_digested(s, o))
                *digest = settings_hash_option(s, g, o, *digest);
    return STATUS_OK;
}

/* With --resume alone, the text itself need not exist any more. Leaves `path` empty if the
 * conversion does not either. A run that branches into another folder takes it along. */
static status find_earlier_conversion(const resumption *place, const char *name,
                                      char path[PATH_MAX])
{
    char own[PATH_MAX];
    snprintf(own, sizeof own, "%s/%s", place->folder->path, name);
    snprintf(path, PATH_MAX, "%s/%s", place->home, name);
    if (!file_exists(path)) /* --fresh moves a run down a folder, and leaves its conversion */
        snprintf(path, PATH_MAX, "%s/../%s", place->home, name);
    if (file_exists(own))
        memcpy(path, own, sizeof own);
    if (!file_exists(path))
        path[0] = '\0';
    if (!path[0] || file_exists(own) || place->settings->dry_run)
        return STATUS_OK;
    TRY(folder_claim(place->folder));
    return file_duplicate(path, own);
}

static bool conversion_opens(char *path, const progress *p)
{
    dataset *opened = NULL;
    status s = dataset_open(&(names){.items = &path, .count = 1}, &(data_options){0}, p, &opened);
    dataset_close(opened);
    return s == STATUS_OK;
}

/* Ranks on other nodes cannot see this node's temporary folder. */
static const char *scratch_folder(const communicator *ranks)
{
    const char *temporary = getenv("TMPDIR");
    return ranks->size > 1 || access(".", W_OK) == 0 ? "." : temporary ? temporary : "/tmp";
}

static data_options reading_for(const settings *s, const train_state *state)
{
    data_options options = s->reading;
    if (state->origin == ORIGIN_RUN && state->model.schema.is_version_1)
        options.rules = READ_FOR_VERSION_1_RUN;
    return options;
}

/* Text for a model that exists is read as that model's text was. */
static status convert_for(const train_state *state, const settings *s, const char *path,
                          const progress *p)
{
    data_options given = reading_for(s, state), options = {0};
    status result = data_options_copy(&options, &given);
    if (result == STATUS_OK && state->origin != ORIGIN_NOTHING)
        result = remembered_apply(&state->model.schema, &options);
    if (result == STATUS_OK)
        result = convert_files(&s->data, &options, true, path, p);
    data_options_free(&options);
    return result;
}

/* The lead's part. Leaves `path` empty if the files can be read as they are. */
static status convert(data_files *d, const request *asked, const resumption *place, checkpoint *c,
                      const progress *p, char path[PATH_MAX])
{
    run_log *log = &c->log;
    const settings *s = &asked->settings;
    if (asked->is_example) {
        TRY(folder_claim(place->folder));
        TRY(example_write(s->data.items[0]));
    }
    if (!asked->data_was_given && log->converted)
        TRY(find_earlier_conversion(place, log->converted, path));
    if (path[0] && (!file_exists(s->data.items[0]) || conversion_opens(path, p)))
        return STATUS_OK;
    path[0] = '\0';
    bool needed = false;
    TRY(convert_is_needed(&s->data, &needed));
    if (!needed)
        return STATUS_OK;
    uint64_t digest = 0;
    TRY(digest_text(s, p, &digest));
    TRY(pool_format(&log->memory, &log->converted, CONVERTED_FILE_FORMAT,
                    (unsigned long long)digest));
    snprintf(path, PATH_MAX, "%s/%s", place->folder->path, log->converted);
    bool exists = file_exists(path);
    if (exists && !s->fresh && conversion_opens(path, p))
        return STATUS_OK;
    if (s->dry_run)
        snprintf(path, PATH_MAX, "%s/.ffnn-dry-run-%d-%s", scratch_folder(place->ranks), getpid(),
                 log->converted);
    else
        TRY(folder_claim(place->folder));
    TRY(convert_for(&c->state, s, path, p));
    if (!exists || s->dry_run) /* or else an older run's checkpoint may name it */
        memcpy(d->new_conversion, path, PATH_MAX);
    return STATUS_OK;
}

static status join_bytes(void *ranks, pool *memory, const void *mine, size_t size, byte_buffer *all)
{
    return communicator_join(ranks, memory, mine, size, 1, all);
}

/* A run that began from a model reads its rows as that model's columns. So does one whose columns
 * were found by older rules, if today's find others. */
static status open_rows(data_files *d, const names *paths, const data_options *options,
                        const checkpoint *c, const progress *p)
{
    const model *m = &c->state.model;
    if (!c->log.init_from) {
        const scan_team team = {d->ranks->rank, d->ranks->size, join_bytes, d->ranks};
        TRY(dataset_open_together(paths, options, &team, p, &d->rows));
        if (options->rules != READ_FOR_VERSION_1_RUN ||
            schema_fits(&m->schema, dataset_source(d->rows)->schema))
            return STATUS_OK;
        dataset_close(d->rows);
    }
    TRY(dataset_open_as(paths, options, &m->schema, m->weight_name, &d->rows));
    return dataset_count_rows(d->rows);
}

/* A run that goes on has the columns that it began with, whatever a review would say now. */
static status settle_columns(const data_files *d, settings *s, checkpoint *c)
{
    if (c->state.origin == ORIGIN_RUN) {
        TRY(column_review_repeat(d->rows, c->log.left_out));
    } else {
        json_replace(&c->log.left_out, json_object());
        TRY(column_review(d->rows, s, d->ranks, c->state.origin == ORIGIN_MODEL, c->log.left_out));
    }
    return column_review_bind_split(d->rows, s);
}

static bool may_be_classes(const settings *s, const columns *targets)
{
    return targets->width == 1 && (!settings_has(s, "task") || s->task == TASK_CLASSIFICATION) &&
           (!settings_has(s, "loss") || s->loss.kind == LOSS_CROSS_ENTROPY);
}

static bool has_stream(const names *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (file_is_stream(paths->items[i]))
            return true;
    return false;
}

/* Files that state their rows have them counted, so that too many are refused before any is read.
 * Others cannot be read in parts, and the lead alone opens them. */
static status open_held_out(const data_files *d, const names *paths, const settings *s,
                            const train_state *state, dataset **opened)
{
    const row_source *rows = dataset_source(d->rows);
    const schema *columns = state->origin == ORIGIN_NOTHING ? rows->schema : &state->model.schema;
    const data_options options = reading_for(s, state);
    if (!paths->count)
        return STATUS_OK;
    bool leads = communicator_leads(d->ranks), is_text = has_stream(paths);
    if (leads && !is_text)
        TRY(convert_is_needed(paths, &is_text));
    TRY(communicator_broadcast(d->ranks, &is_text, sizeof is_text));
    if (is_text && !leads)
        return dataset_open_unread(paths, columns, opened);
    TRY(dataset_open_as(paths, &options, columns, rows->weight_name, opened));
    if (may_be_classes(s, &columns->targets))
        dataset_accept_new_labels(*opened);
    return is_text ? STATUS_OK : dataset_count_rows(*opened);
}

status data_files_open(data_files *d, const request *asked, const resumption *place, checkpoint *c,
                       const progress *p)
{
    settings *s = place->settings;
    char path[PATH_MAX] = "";
    d->ranks = place->ranks;
    if (c->state.origin != ORIGIN_RUN || c->state.has_later_rules)
        TRY(held_out_files_exclude(s, asked->data_was_given, place->told));
    if (communicator_leads(place->ranks))
        TRY(convert(d, asked, place, c, p, path));
    TRY(communicator_broadcast(place->ranks, path, sizeof path));
    const names converted = {.items = (char *[]){path}, .count = 1};
    data_options options = reading_for(s, &c->state);
    options.origin = path[0] ? &s->data : NULL;
    const names *paths = path[0] ? &converted : &s->data;
    for (size_t i = 0; communicator_leads(place->ranks) && i < paths->count; i++)
        d->stamp = file_stamp(d->stamp, paths->items[i]);
    TRY(communicator_broadcast(place->ranks, &d->stamp, sizeof d->stamp));
    TRY(open_rows(d, paths, &options, c, p));
    TRY(settle_columns(d, s, c));
    TRY(open_held_out(d, &s->validation_data, s, &c->state, &d->validation));
    return communicator_agree(place->ranks,
                              open_held_out(d, &s->test_data, s, &c->state, &d->test));
}

bool data_files_can_rewind(const settings *s)
{
    return !has_stream(&s->validation_data);
}

status data_files_rewind(data_files *d, const settings *s, const train_state *state)
{
    dataset_close(d->validation);
    d->validation = NULL;
    return open_held_out(d, &s->validation_data, s, state, &d->validation);
}

status data_files_open_twin(const data_files *d, const settings *s, const train_state *state,
                            data_files *twin)
{
    if (!has_stream(&s->validation_data))
        TRY(open_held_out(d, &s->validation_data, s, state, &twin->validation));
    return has_stream(&s->test_data) ? STATUS_OK
                                     : open_held_out(d, &s->test_data, s, state, &twin->test);
}

problem data_files_problem(const data_files *d)
{
    return (problem){dataset_source(d->rows), dataset_source(d->validation),
                     dataset_source(d->test), .needs_checks = true, .stamp = d->stamp};
}

void data_files_close(data_files *d)
{
    dataset_close(d->rows);
    dataset_close(d->validation);
    dataset_close(d->test);
    d->rows = d->validation = d->test = NULL;
}
