/* Trials in a run folder. */
#include "run/trial_files.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run/lead_files.h"
#include "store/stamp.h"

typedef struct {
    char text[PATH_MAX + 32];
} path_text;

static path_text path_in(const char *folder_path, const char *name)
{
    path_text p;
    snprintf(p.text, sizeof p.text, "%s/%s", folder_path, name);
    return p;
}

/* Trials can be run again, so a file that is absent or of no use just gives NULL. */
static status read_memo(communicator *ranks, const char *folder_path, json_t **memo)
{
    pool scratch = {0};
    byte_buffer image;
    *memo = NULL;
    if (lead_reads_file(ranks, &scratch, path_in(folder_path, TRIAL_MEMO_FILE).text, &image) ==
        STATUS_OK)
        *memo = json_loadb(image.bytes, image.size, 0, NULL);
    pool_free(&scratch);
    if (json_integer_value(json_object_get(*memo, "format_version")) != trials_format.version)
        json_replace(memo, NULL);
    return communicator_agree(ranks, STATUS_OK);
}

status trial_files_recall_request(request *asked, communicator *ranks)
{
    settings *s = &asked->settings;
    if (!s->resume)
        return STATUS_OK;
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", s->resume);
    const char *slash = strrchr(copy, '/');
    const char *home =
        strcmp(slash ? slash + 1 : copy, CHECKPOINT_FILE) == 0 ? dirname(copy) : copy;
    bool has_current = false, has_previous = false;
    json_t *memo = NULL;
    TRY(lead_finds_file(ranks, path_in(home, CHECKPOINT_FILE).text, &has_current));
    TRY(lead_finds_file(ranks, path_in(home, PREVIOUS_CHECKPOINT_FILE).text, &has_previous));
    TRY(read_memo(ranks, home, &memo));
    bool is_fresh = json_is_true(json_object_get(memo, "fresh"));
    bool is_recalled = memo && (is_fresh || (!has_current && !has_previous));
    status result =
        is_recalled ? settings_suggest_json(s, json_object_get(memo, "settings")) : STATUS_OK;
    json_decref(memo);
    if (result || !is_recalled)
        return result;
    if (is_fresh)
        TRY(settings_suggest(s, "fresh", "on"));
    TRY(settings_suggest(s, "out", "%s", home));
    return settings_forget(s, "resume");
}

static status write_memo(const trial_files *f)
{
    pool scratch = {0};
    const char *text = NULL;
    TRY(folder_claim(f->folder));
    json_t *memo = json_pack("{s:s, s:i, s:O, s:b, s:O}", "format", trials_format.name,
                             "format_version", trials_format.version, "settings", f->requested,
                             "fresh", f->is_fresh, "results", f->log.memo);
    status s = json_to_text(memo, JSON_EXACT, &scratch, &text);
    if (s == STATUS_OK)
        s = file_write(path_in(f->folder->path, TRIAL_MEMO_FILE).text, text, strlen(text));
    pool_free(&scratch);
    return s;
}

/* The first call takes the folder's lock, so no two jobs run trials for one folder. */
static status keep(void *context)
{
    trial_files *f = context;
    f->ranks->has_progressed |= json_object_size(f->log.memo) > f->known;
    return communicator_agree(f->ranks, communicator_leads(f->ranks) ? write_memo(f) : STATUS_OK);
}

static status settle(trial_files *f, trainer *t, pool *scratch)
{
    const char *path = NULL;
    if (t->state->origin == ORIGIN_MODEL) {
        TRY(model_locate(scratch, t->settings->init_from, &path));
        TRY(lead_reads_file(f->ranks, scratch, path, &f->log.start));
    }
    return trials_settle(t, &f->log);
}

status trial_files_settle(trial_files *f, trainer *t)
{
    json_t *stored = NULL;
    TRY(read_memo(f->ranks, f->folder->path, &stored));
    f->is_fresh = t->settings->fresh;
    f->log.memo = json_object();
    f->log.keep = keep;
    f->log.context = f;
    json_object_update(f->log.memo, json_object_get(stored, "results"));
    json_decref(stored);
    f->known = json_object_size(f->log.memo);
    pool scratch = {0};
    status s = settle(f, t, &scratch);
    pool_free(&scratch);
    json_replace(&f->log.memo, NULL);
    if (s && s != STATUS_PAUSED && f->is_fresh && f->folder->is_claimed)
        trial_files_forget(f->folder); /* --resume means the old run again */
    return s;
}

void trial_files_forget(const folder *f)
{
    unlink(path_in(f->path, TRIAL_MEMO_FILE).text);
}

/* No cell holds a user's own text: only numbers, and the words and lists of numbers of options. */
static void write_cell(FILE *out, const json_t *value)
{
    const char *text = json_string_value(value);
    if (text)
        fprintf(out, strchr(text, ',') ? "\"%s\"" : "%s", text);
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "on" : "off", out);
    else if (json_is_number(value))
        fprintf(out, "%.9g", json_number_value(value));
}

/* With no row, the header. */
static void write_line(FILE *out, json_t *first, const json_t *row)
{
    for (void *i = json_object_iter(first); i; i = json_object_iter_next(first, i)) {
        if (row)
            write_cell(out, json_object_get(row, json_object_iter_key(i)));
        else
            fputs(json_object_iter_key(i), out);
        fputc(json_object_iter_next(first, i) ? ',' : '\n', out);
    }
}

status trial_files_write_table(json_t *table, const char *path)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return FAIL("out of memory");
    write_line(out, json_array_get(table, 0), NULL);
    for (size_t i = 0; i < json_array_size(table); i++)
        write_line(out, json_array_get(table, 0), json_array_get(table, i));
    status s = fclose(out) ? FAIL("out of memory") : file_write(path, text, size);
    free(text);
    return s;
}
