/* A run's data files. */
#include "run/data_files.h"

#include "convert/convert.h"
#include "data/scan_notes.h"
#include "run/column_review.h"
#include "run/held_out_files.h"
#include "run/run_conversion.h"

static status join_bytes(void *ranks, pool *memory, const void *mine, size_t size, byte_buffer *all)
{
    return communicator_join(ranks, memory, mine, size, 1, all);
}

/* A run that began from a model reads its rows as that model's columns. So does a run that ffnn
 * 0.1.0 began, if a scan finds other columns than its model has. */
static status open_rows(data_files *d, const names *paths, const data_options *options,
                        const checkpoint *c, const progress *p)
{
    const model *m = &c->state.model;
    if (!c->log.init_from) {
        TRY(dataset_open_together(paths, options, &d->team, p, &d->rows));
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

static const names *paths_of(const settings *s, held_out_kind kind)
{
    return kind == HELD_VALIDATION ? &s->validation_data : &s->test_data;
}

/* Files that state their rows have them counted, so that too many are refused before any is read.
 * The lead alone opens text that cannot be divided. */
static status open_held_out(data_files *d, held_out_kind kind, const settings *s,
                            const train_state *state)
{
    const names *paths = paths_of(s, kind);
    dataset **opened = &d->held_out[kind];
    const row_source *rows = dataset_source(d->rows);
    const schema *columns = state->origin == ORIGIN_NOTHING ? rows->schema : &state->model.schema;
    const data_options options = run_reading(s, state);
    if (!paths->count)
        return STATUS_OK;
    bool leads = communicator_leads(d->ranks), is_text = false;
    d->is_piped[kind] = has_stream(paths);
    if (leads)
        TRY(convert_is_needed(paths, &is_text));
    TRY(communicator_broadcast(d->ranks, &is_text, sizeof is_text));
    TRY(communicator_broadcast(d->ranks, &d->is_piped[kind], sizeof *d->is_piped));
    if (is_text && !leads && !d->shares[kind].is_divided)
        return dataset_open_unread(paths, columns, opened);
    TRY(dataset_open_as(paths, &options, columns, rows->weight_name, opened));
    if (may_be_classes(s, &columns->targets))
        dataset_accept_new_labels(*opened);
    if (d->shares[kind].is_counted)
        dataset_keep_to(*opened, &d->shares[kind]);
    return is_text ? STATUS_OK : dataset_count_rows(*opened);
}

static status open_and_divide(data_files *d, held_out_kind kind, const settings *s,
                              const train_state *state, const progress *p)
{
    text_share *share = &d->shares[kind];
    TRY(text_share_weigh(share, paths_of(s, kind), &d->team));
    TRY(open_held_out(d, kind, s, state));
    return share->is_divided && !dataset_source(d->held_out[kind])->seek
               ? dataset_divide(d->held_out[kind], share, &d->team, p)
               : STATUS_OK;
}

/* A run that goes on with the very files that its last job scanned takes its model's columns. */
static status open_training_rows(data_files *d, const names *paths, const data_options *options,
                                 settings *s, checkpoint *c, const progress *p)
{
    run_log *log = &c->log;
    d->stamp = communicator_leads(d->ranks) ? run_stamp_files(paths, s) : 0;
    TRY(communicator_broadcast(d->ranks, &d->stamp, sizeof d->stamp));
    const schema *known = &c->state.model.schema;
    if (log->scan && log->scan_stamp == d->stamp &&
        log->scan_columns == statistics_hash_columns(0, known)) {
        TRY(dataset_open_again(paths, options, known, log->scan, &d->rows));
        return column_review_bind_split(d->rows, s);
    }
    TRY(open_rows(d, paths, options, c, p));
    TRY(settle_columns(d, s, c));
    if (dataset_scan(d->rows)->draws_on_other_files)
        d->stamp = 0;
    log->scan_stamp = d->stamp;
    log->scan_columns = statistics_hash_columns(0, dataset_source(d->rows)->schema);
    bool may_be_recalled = d->stamp && !log->init_from && options->rules == READ_AS_TODAY;
    json_replace(&log->scan,
                 may_be_recalled ? scan_notes_write(dataset_scan(d->rows), paths->count) : NULL);
    return STATUS_OK;
}

status data_files_open(data_files *d, const request *asked, const resumption *place, checkpoint *c,
                       const progress *p)
{
    settings *s = place->settings;
    char path[PATH_MAX] = "";
    d->ranks = place->ranks;
    d->team = (scan_team){d->ranks->rank, d->ranks->size, join_bytes, d->ranks};
    if (c->state.origin != ORIGIN_RUN || c->state.has_version_2_rules)
        TRY(held_out_files_exclude(s, asked->data_was_given, place->told));
    TRY(run_conversion_settle(d, asked, place, c, p, path));
    const names converted = {.items = (char *[]){path}, .count = 1};
    data_options options = run_reading(s, &c->state);
    options.origin = path[0] ? &s->data : NULL;
    TRY(open_training_rows(d, path[0] ? &converted : &s->data, &options, s, c, p));
    TRY(open_and_divide(d, HELD_VALIDATION, s, &c->state, p));
    return communicator_agree(place->ranks, open_and_divide(d, HELD_TEST, s, &c->state, p));
}

void data_files_record_pipes(data_files *d, const char *folder)
{
    for (held_out_kind kind = 0; kind < HELD_KINDS; kind++)
        if (d->is_piped[kind] && !d->recordings[kind].original)
            recording_start(&d->recordings[kind], dataset_source(d->held_out[kind]), folder);
}

status data_files_rewind(data_files *d, const settings *s, const train_state *state)
{
    for (held_out_kind kind = 0; kind < HELD_KINDS; kind++) {
        recording_rewind(&d->recordings[kind]);
        if (d->recordings[kind].original || !d->held_out[kind])
            continue;
        dataset_close(d->held_out[kind]);
        d->held_out[kind] = NULL;
        TRY(open_held_out(d, kind, s, state));
    }
    return STATUS_OK;
}

static row_source *held_out_source(data_files *d, held_out_kind kind)
{
    recording *r = &d->recordings[kind];
    return r->original ? &r->source : dataset_source(d->held_out[kind]);
}

problem data_files_problem(data_files *d)
{
    return (problem){dataset_source(d->rows), held_out_source(d, HELD_VALIDATION),
                     held_out_source(d, HELD_TEST), .needs_checks = true, .stamp = d->stamp};
}

void data_files_close(data_files *d)
{
    for (held_out_kind kind = 0; kind < HELD_KINDS; kind++) {
        recording_free(&d->recordings[kind]);
        dataset_close(d->held_out[kind]);
        d->held_out[kind] = NULL;
    }
    dataset_close(d->rows);
    d->rows = NULL;
}
