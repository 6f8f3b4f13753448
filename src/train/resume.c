/* Whether a run starts or goes on, and from which checkpoint. */
#include "train/resume.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "cluster/cluster.h"
#include "store/store.h"
#include "train/inherit.h"
#include "train/outputs.h"

/* `*is_damaged` tells a bad file from one that may be good: unreadable, or of a newer format. */
static status load(checkpoint *c, const char *path, bool *is_damaged)
{
    pool scratch = {0};
    file_image image;
    status s = cluster_read_file(&scratch, path, &image);
    *is_damaged = false;
    if (s == STATUS_OK) {
        s = checkpoint_read(c, &image, path);
        *is_damaged = s == STATUS_BAD_INPUT && !strstr(status_message(), STORE_NEWER_ADVICE);
    }
    pool_free(&scratch);
    if (s)
        checkpoint_free(c);
    return s;
}

/* Loads a folder's checkpoint, or if that is lost the one before. With neither, `*path` is NULL. */
static status load_latest(run *r, folder *f, checkpoint *c, const char **path)
{
    const char *current = f->files[FILE_CHECKPOINT], *previous = f->files[FILE_PREVIOUS];
    bool has_current = false, has_previous = false, is_damaged = false;
    TRY(cluster_file_exists(current, &has_current));
    TRY(cluster_file_exists(previous, &has_previous));
    if (!has_current && !has_previous)
        return STATUS_OK;
    status s = load(c, *path = current, &is_damaged);
    f->checkpoint_is_good = s == STATUS_OK;
    if (has_current && !is_damaged)
        return s;
    const char *reason = NULL;
    TRY(pool_format(&r->memory, &reason, "%s", status_message()));
    s = load(c, *path = previous, &is_damaged);
    if (s == STATUS_BAD_INPUT)
        return FAIL("no good checkpoint: %s; and %s. Nothing was changed; --fresh moves the old "
                    "run aside and starts again",
                    reason, status_message());
    if (s == STATUS_OK)
        run_say(r, EVENT_WARNING, "%s; going on from %s, at step %zu", reason, previous,
                c->state.position.step);
    return s;
}

/* Whether `a` is on the way to `b`. A history has the times in it, so no two branches share one. */
static bool leads_to(const checkpoint *a, const checkpoint *b)
{
    bool same_settings =
        json_equal(json_object_get(a->notes, "settings"), json_object_get(b->notes, "settings"));
    return a->state.position.step < b->state.position.step && same_settings &&
           strncmp(a->history, b->history, a->history_length) == 0;
}

/* After --resume, the run folder may hold nothing, or the same run. Work there is never undone. */
static status prefer_folder(run *r)
{
    checkpoint there = {0};
    const char *path = NULL;
    status s = load_latest(r, &r->folder, &there, &path);
    if (s == STATUS_OK && path && there.state.run_id != r->now.state.run_id)
        s = REFUSE(
            "%s holds another run: choose another --out, or move that run aside with --fresh",
            r->folder.path);
    if (s == STATUS_OK && path && !leads_to(&there, &r->now)) {
        if (there.state.position.step != run_step(r))
            run_say(r, EVENT_NOTE,
                    "%s is %s %s, so the run goes on from there. To go back, give a new --out.",
                    path, there.state.position.step > run_step(r) ? "later than" : "a branch off",
                    r->resumed);
        checkpoint swapped = r->now;
        r->now = there;
        there = swapped;
        r->resumed = path;
    }
    checkpoint_free(&there);
    return s;
}

/* --resume names a folder's latest checkpoint, by either name, or else some one file. */
static status load_named(run *r, bool is_folder)
{
    const settings *s = &r->settings;
    const char *slash = strrchr(s->resume, '/');
    bool is_latest = is_folder || strcmp(slash ? slash + 1 : s->resume, CHECKPOINT_FILE) == 0;
    bool stays = !s->fresh && cluster_leads() && file_same(r->home, r->folder.path);
    TRY(cluster_broadcast(&stays, sizeof stays));
    folder home = {0};
    TRY(folder_name(&home, &r->memory, r->home));
    if (is_latest)
        TRY(load_latest(r, stays ? &r->folder : &home, &r->now, &r->resumed));
    if (r->resumed && stays)
        return STATUS_OK;
    bool is_damaged = false;
    if (!r->resumed)
        TRY(load(&r->now, r->resumed = is_folder ? home.files[FILE_CHECKPOINT] : s->resume,
                 &is_damaged));
    return s->fresh ? STATUS_OK : prefer_folder(r);
}

status resume_refuse_difference(const run *r)
{
    if (r->settings.resume)
        return REFUSE("%s. That cannot change in the middle of a run: start a new one from these "
                      "weights with --init-from %s and a new --out",
                      status_message(), r->resumed);
    return REFUSE("%s already holds a run, and %s. Nothing was changed: use --out for another "
                  "folder, --resume %s to go on with changed settings, or --fresh to move the old "
                  "run aside",
                  r->folder.path, status_message(), r->resumed);
}

static status compare_option(run *r, const option *o, const json_t *given, const json_t *stored)
{
    char *was = stored ? json_dumps(stored, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) : NULL;
    char *is = json_dumps(given, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    status_set_message("--%s is %s but was %s", o->name, is ? is : "set", was ? was : "not set");
    free(was);
    free(is);
    if (!r->settings.resume || !o->may_change)
        return resume_refuse_difference(r);
    run_say(r, EVENT_NOTE, "Changed: %s.", status_message());
    r->settings_changed = true;
    return STATUS_OK;
}

/* Files are recognised later, by their contents. */
static bool names_files(const settings *s, const void *field)
{
    return field == &s->data || field == &s->reading.labels || field == &s->validation_data ||
           field == &s->test_data;
}

static status compare_settings(run *r, const json_t *given)
{
    const json_t *stored = json_object_get(r->now.notes, "settings");
    const json_t *requested = json_object_get(r->now.notes, "requested");
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name; o++) {
            const json_t *value = json_object_get(given, o->name);
            const json_t *old = json_object_get(stored, o->name);
            const void *field = option_field(g, o, &r->settings);
            /* A batch is cut down to the rows there are, so it may be stored as less. */
            bool was_cut = field == &r->settings.batch_size &&
                           json_equal(value, json_object_get(requested, o->name));
            if (value && !json_equal(value, old) && !was_cut &&
                !(old && names_files(&r->settings, field)))
                TRY(compare_option(r, o, value, old));
        }
    return STATUS_OK;
}

static status adopt_settings(run *r)
{
    settings *s = &r->settings;
    if (s->init_from && cluster_leads() && !inherit_is_origin(r)) {
        status_set_message("it did not start from --init-from %s", s->init_from);
        return resume_refuse_difference(r);
    }
    r->inherits_model = json_object_get(r->now.notes, "init_from");
    json_t *given = settings_to_json(s);
    status result = compare_settings(r, given);
    json_decref(given);
    TRY(result);
    if (settings_suggest_json(s, json_object_get(r->now.notes, "settings")))
        return REFUSE("%s is damaged: %s", r->resumed, status_message());
    if (inherit_network(s, &r->now.model) || s->loss.kind != r->now.model.objective.loss)
        return REFUSE("%s is damaged: its settings disagree with its model", r->resumed);
    return STATUS_OK;
}

/* Without a checkpoint, a run's other files are someone's results. */
static status check_folder_is_free(const folder *f)
{
    const char *file = folder_any_file(f);
    if (file && file != f->files[FILE_CHECKPOINT] && file != f->files[FILE_PREVIOUS])
        return REFUSE("%s exists, and there is no checkpoint to go on from: choose another --out, "
                      "or move the old files aside with --fresh",
                      file);
    return STATUS_OK;
}

/* The lead's. A requeued job ignores --fresh, unless it was stopped before it carried it out. */
static status settle_fresh(run *r)
{
    settings *s = &r->settings;
    TRY(pool_format(&r->memory, &r->fresh_mark, "%s/.fresh-%ld", r->folder.path,
                    stop_job_number()));
    s->fresh = !stop_job_was_requeued() || file_exists(r->fresh_mark);
    bool needs_mark = s->fresh && stop_job_number() && r->folder.is_claimed;
    return needs_mark ? file_write(r->fresh_mark, "", 0) : STATUS_OK;
}

/* The run folder is the checkpoint's unless --out is given. It is locked before it is read. */
static status open_folder(run *r, bool resumes_folder)
{
    settings *s = &r->settings;
    if (s->resume) {
        char copy[PATH_MAX];
        snprintf(copy, sizeof copy, "%s", s->resume);
        TRY(pool_format(&r->memory, &r->home, "%s", resumes_folder ? copy : dirname(copy)));
    }
    TRY(settings_suggest(s, "out", "%s", r->home ? r->home : "ffnn-run"));
    TRY(folder_name(&r->folder, &r->memory, s->out));
    if (cluster_leads() && !s->dry_run && file_exists(r->folder.path)) {
        TRY(folder_claim(&r->folder));
        r->folder.was_inspected = true;
    }
    if (cluster_leads() && s->fresh)
        TRY(settle_fresh(r));
    return cluster_broadcast(&s->fresh, sizeof s->fresh);
}

status resume_find(run *r)
{
    settings *s = &r->settings;
    bool resumes_folder = s->resume && cluster_leads() && file_is_folder(s->resume);
    TRY(cluster_broadcast(&resumes_folder, sizeof resumes_folder));
    TRY(open_folder(r, resumes_folder));
    if (s->resume)
        TRY(load_named(r, resumes_folder));
    else if (!s->fresh)
        TRY(load_latest(r, &r->folder, &r->now, &r->resumed));
    if (cluster_leads() && !s->fresh)
        TRY(check_folder_is_free(&r->folder));
    if (!r->resumed)
        return STATUS_OK;
    TRY(adopt_settings(r));
    if (!s->resume && cluster_leads() && outputs_status_is(&r->folder, "diverged"))
        return FAIL("the run in %s diverged. Go on from its last good checkpoint with a lower "
                    "rate, as in --resume %s --lr %g, or start again with --fresh",
                    r->folder.path, r->resumed, s->lr / 10);
    return STATUS_OK;
}
