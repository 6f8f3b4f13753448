/* The checkpoint file: a model file with the rest of a run beside it. See docs/formats.md. */
#include "run/checkpoint.h"

#include "model/requirements.h"
#include "store/entries.h"
#include "train/state_file.h"

#define AT(field) .offset = offsetof(run_log, field)
#define OPTIONAL .is_optional = true

// clang-format off
static const stored_entry number_entries[] = {
    {"run_id",                 ENTRY_HASH, AT(run_id)},
    {"data_fingerprint",       ENTRY_HASH, AT(data_fingerprint)},
    {"validation_fingerprint", ENTRY_HASH, AT(validation_fingerprint)},
    {"test_fingerprint",       ENTRY_HASH, AT(test_fingerprint)},
    {"save_seconds",           ENTRY_REAL, AT(save_seconds), OPTIONAL},
    {"text_stamp",             ENTRY_HASH, AT(text_stamp), OPTIONAL},
    {"scan_stamp",             ENTRY_HASH, AT(scan_stamp), OPTIONAL},
    {"scan_columns",           ENTRY_HASH, AT(scan_columns), OPTIONAL},
    {0}};

static const stored_entry note_entries[] = {
    {"settings",       ENTRY_JSON, AT(settings)},
    {"requested",      ENTRY_JSON, AT(requested), OPTIONAL},
    {"resumes",        ENTRY_JSON, AT(resumes)},
    {"init_from",      ENTRY_TEXT, AT(init_from), OPTIONAL},
    {"init_from_hash", ENTRY_TEXT, AT(init_from_hash), OPTIONAL},
    {"left_out",       ENTRY_JSON, AT(left_out), OPTIONAL},
    {"scan",           ENTRY_JSON, AT(scan), OPTIONAL},
    {"converted",      ENTRY_TEXT, AT(converted), OPTIONAL},
    {"trials",         ENTRY_JSON, AT(trials), OPTIONAL},
    {"finished_model", ENTRY_JSON, AT(finished_summary), OPTIONAL},
    {0}};
// clang-format on

status run_log_note_settings(json_t **place, const settings *s)
{
    json_replace(place, settings_to_json(s));
    return *place ? STATUS_OK
                  : REFUSE("a file or column name among the settings is not UTF-8 text: rename it");
}

static status exchange_run(archive *a, checkpoint *c, state_papers *papers)
{
    run_log *log = &c->log;
    if (archive_is_writing(a)) {
        entries_to_json(number_entries, log, papers->numbers = json_object());
        entries_to_json(note_entries, log, papers->notes = json_object());
        TRY(model_exchange_provenance(&c->state.model, a));
    }
    TRY(state_exchange(&c->state, a, papers));
    TRY(history_exchange(&log->history, a));
    bool is_whole = archive_is_writing(a) ||
                    (entries_from_json(number_entries, papers->numbers, &log->memory, log) &&
                     entries_from_json(note_entries, papers->notes, &log->memory, log) &&
                     json_is_object(log->settings) && json_is_array(log->resumes));
    if (!is_whole)
        return state_papers_refuse(a);
    bool has_folds = archive_is_writing(a) ? c->roster.count > 0
                                           : stamp_requires(archive_stamp(a), REQUIRES_FOLDS);
    return has_folds ? roster_exchange(&c->roster, a) : STATUS_OK;
}

static status exchange(archive *a, void *c)
{
    if (!archive_is_writing(a) && !stamp_is(archive_stamp(a), &checkpoint_format))
        return REFUSE("%s is not a checkpoint but an %s; --init-from starts a new run from a model",
                      archive_path(a), archive_stamp(a)->format);
    state_papers papers = {0};
    status s = exchange_run(a, c, &papers);
    state_papers_free(&papers);
    return s;
}

status checkpoint_write(checkpoint *c, const char *path, atomic_file *draft)
{
    stamp s = stamp_of(&checkpoint_format);
    requirements_list(&c->state.model, &s);
    if (c->roster.count)
        roster_require(&c->roster, &s);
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
    return s;
}

void checkpoint_free(checkpoint *c)
{
    state_free(&c->state);
    roster_free(&c->roster);
    json_decref(c->log.settings);
    json_decref(c->log.requested);
    json_decref(c->log.resumes);
    json_decref(c->log.trials);
    json_decref(c->log.left_out);
    json_decref(c->log.scan);
    json_decref(c->log.finished_summary);
    history_free(&c->log.history);
    pool_free(&c->log.memory);
    *c = (checkpoint){0};
}
