/* Finding a run's conversion, or making it. The lead decides, and all ranks share the work. */
#include "run/run_conversion.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "convert/convert.h"
#include "convert/digest.h"
#include "formats/text/remembered.h"
#include "run/example.h"

/* What the lead tells the other ranks. */
typedef struct {
    bool is_settled;
    char path[PATH_MAX];
} finding;

/* Whether an option is part of a conversion's name. Those listed always are. Any other is only when
 * it is set, so that adding an option to ffnn renames no stored conversion. */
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

static uint64_t hash_reading(uint64_t hash, const settings *s)
{
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name; o++)
            if (g->offset == offsetof(settings, reading) && is_digested(s, o))
                hash = settings_hash_option(s, g, o, hash);
    return hash;
}

uint64_t run_stamp_files(const names *paths, const settings *s)
{
    uint64_t hash = s->reading.labels ? file_stamp(0, s->reading.labels) : 0;
    for (size_t i = 0; i < paths->count; i++)
        hash = file_stamp(hash, paths->items[i]);
    return hash_reading(hash, s);
}

data_options run_reading(const settings *s, const train_state *state)
{
    data_options options = s->reading;
    if (state->origin == ORIGIN_RUN && state->model.schema.is_version_1)
        options.rules = READ_FOR_VERSION_1_RUN;
    return options;
}

/* With --resume alone, the text itself need not exist any more. Leaves `path` empty if the
 * conversion does not either. A run that branches into another folder takes it along. */
static status find_earlier_conversion(const resumption *place, const char *name,
                                      char path[PATH_MAX])
{
    const char *home = place->home ? place->home : place->folder->path;
    char own[PATH_MAX];
    snprintf(own, sizeof own, "%s/%s", place->folder->path, name);
    snprintf(path, PATH_MAX, "%s/%s", home, name);
    if (!file_exists(path)) /* --fresh moves a run down a folder, and leaves its conversion */
        snprintf(path, PATH_MAX, "%s/../%s", home, name);
    if (file_exists(own))
        memcpy(path, own, sizeof own);
    if (!file_exists(path))
        path[0] = '\0';
    if (!path[0] || file_exists(own) || place->settings->dry_run)
        return STATUS_OK;
    TRY(folder_claim(place->folder));
    return file_duplicate(path, own);
}

/* A conversion that is just as the last job left it needs no trying. */
static bool conversion_opens(char *path, const settings *s, const run_log *log, const progress *p)
{
    const names paths = {.items = &path, .count = 1};
    if (run_stamp_files(&paths, s) == log->scan_stamp)
        return true;
    dataset *opened = NULL;
    status result = dataset_open(&paths, &(data_options){0}, p, &opened);
    dataset_close(opened);
    return result == STATUS_OK;
}

/* Ranks on other nodes cannot see this node's temporary folder. */
static const char *scratch_folder(const communicator *ranks)
{
    const char *temporary = getenv("TMPDIR");
    return ranks->size > 1 || access(".", W_OK) == 0 ? "." : temporary ? temporary : "/tmp";
}

/* The lead's. Settles all that can be without reading the text. */
static status look_for_text(const request *asked, const resumption *place, run_log *log,
                            const progress *p, finding *f)
{
    const settings *s = &asked->settings;
    if (asked->is_example) {
        TRY(folder_claim(place->folder));
        TRY(example_write(s->data.items[0]));
    }
    uint64_t stamp = run_stamp_files(&s->data, s);
    if (log->converted && (!asked->data_was_given || stamp == log->text_stamp))
        TRY(find_earlier_conversion(place, log->converted, f->path));
    f->is_settled =
        f->path[0] && (!file_exists(s->data.items[0]) || conversion_opens(f->path, s, log, p));
    if (f->is_settled)
        return STATUS_OK;
    bool is_needed = false;
    TRY(convert_is_needed(&s->data, &is_needed));
    *f = (finding){.is_settled = !is_needed};
    log->text_stamp = is_needed ? stamp : log->text_stamp;
    for (size_t i = 0; is_needed && i < s->data.count; i++)
        if (file_is_stream(s->data.items[i]))
            return REFUSE("%s is a pipe, which a run could not read again when it resumes; pipe "
                          "the table into 'ffnn_prepare - -o data.h5', and train on that",
                          s->data.items[i]);
    return STATUS_OK;
}

/* The lead's. A converted file is named by the text's contents and the way it is read. */
static status name_conversion(const resumption *place, uint64_t contents, run_log *log,
                              const progress *p, finding *f)
{
    const settings *s = place->settings;
    TRY(pool_format(&log->memory, &log->converted, CONVERTED_FILE_FORMAT,
                    (unsigned long long)hash_reading(contents, s)));
    snprintf(f->path, PATH_MAX, "%s/%s", place->folder->path, log->converted);
    f->is_settled = file_exists(f->path) && !s->fresh && conversion_opens(f->path, s, log, p);
    if (f->is_settled)
        return STATUS_OK;
    if (!s->dry_run)
        return folder_claim(place->folder);
    snprintf(f->path, PATH_MAX, "%s/.ffnn-dry-run-%d-%s", scratch_folder(place->ranks), getpid(),
             log->converted);
    return STATUS_OK;
}

/* Text for a model that exists is read as that model's text was. */
static status convert_for(const train_state *state, const settings *s, const char *path,
                          const scan_team *team, const progress *p)
{
    data_options given = run_reading(s, state), options = {0};
    status result = data_options_copy(&options, &given);
    if (result == STATUS_OK && state->origin != ORIGIN_NOTHING)
        result = remembered_apply(&state->model.schema, &options);
    if (result == STATUS_OK)
        result = convert_files_together(&s->data, &options, true, path, team, p);
    data_options_free(&options);
    return result;
}

/* The lead's. A conversion of text that changed meanwhile does not hold what its name says. */
static status check_text_is_unchanged(const settings *s, const run_log *log, const char *conversion)
{
    if (run_stamp_files(&s->data, s) == log->text_stamp)
        return STATUS_OK;
    unlink(conversion);
    return FAIL("%s%s changed while it was being read; run the same command once it is complete",
                s->data.items[0], s->data.count > 1 ? " or a file with it" : "");
}

static status convert(data_files *d, const resumption *place, checkpoint *c, const progress *p,
                      finding *f)
{
    const settings *s = place->settings;
    const names labels = {.items = (char *[]){s->reading.labels},
                          .count = s->reading.labels != NULL};
    bool leads = communicator_leads(place->ranks);
    uint64_t contents = 0;
    TRY(digest_files(&s->data, &d->team, p, &contents));
    TRY(digest_files(&labels, &d->team, p, &contents));
    if (leads)
        TRY(name_conversion(place, contents, &c->log, p, f));
    TRY(communicator_broadcast(place->ranks, f, sizeof *f));
    if (f->is_settled)
        return STATUS_OK;
    bool is_new = leads && (s->dry_run || !file_exists(f->path));
    TRY(convert_for(&c->state, s, f->path, &d->team, p));
    if (is_new) /* one that was there before may be named by an earlier run's checkpoint */
        memcpy(d->new_conversion, f->path, PATH_MAX);
    return communicator_agree(place->ranks,
                              leads ? check_text_is_unchanged(s, &c->log, f->path) : STATUS_OK);
}

status run_conversion_settle(data_files *d, const request *asked, const resumption *place,
                             checkpoint *c, const progress *p, char path[PATH_MAX])
{
    finding f = {0};
    if (communicator_leads(place->ranks))
        TRY(look_for_text(asked, place, &c->log, p, &f));
    TRY(communicator_broadcast(place->ranks, &f, sizeof f));
    if (!f.is_settled)
        TRY(convert(d, place, c, p, &f));
    memcpy(path, f.path, PATH_MAX);
    return STATUS_OK;
}
