/* Whether a run starts or goes on, and from which checkpoint. */
#include "run/resume.h"

#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "run/lead_files.h"
#include "run/resume_settings.h"
#include "run/stop.h"

/* A file that cannot be read may be good, and so is not `*is_damaged`. */
static status load(const resumption *r, checkpoint *c, const char *path, bool *is_damaged)
{
    status s = checkpoint_read(c, r->ranks, path, is_damaged);
    if (s)
        checkpoint_free(c);
    return s;
}

/* Loads a folder's checkpoint, or if that is lost the one before. With neither, `*path` is NULL. */
static status load_latest(resumption *r, folder *f, checkpoint *c, const char **path)
{
    const char *current = f->files[FILE_CHECKPOINT], *previous = f->files[FILE_PREVIOUS];
    bool has_current = false, has_previous = false, is_damaged = false;
    TRY(lead_finds_file(r->ranks, current, &has_current));
    TRY(lead_finds_file(r->ranks, previous, &has_previous));
    if (!has_current && !has_previous)
        return STATUS_OK;
    status s = load(r, c, *path = current, &is_damaged);
    f->checkpoint_is_good = s == STATUS_OK;
    if (has_current && !is_damaged)
        return s;
    const char *reason = NULL;
    TRY(pool_format(&r->memory, &reason, "%s", status_message()));
    s = load(r, c, *path = previous, &is_damaged);
    if (s == STATUS_BAD_INPUT)
        return FAIL("no good checkpoint: %s; and %s. Nothing was changed; --fresh moves the old "
                    "run aside and starts again",
                    reason, status_message());
    if (s == STATUS_OK)
        observer_say(r->told, EVENT_WARNING, "%s; going on from %s, at step %zu", reason, previous,
                     c->state.position.step);
    return s;
}

/* Whether `a` is on the way to the checkpoint that has this log and step. A history has the times
 * in it, so no two branches share one. */
static bool leads_to(const checkpoint *a, const run_log *log, size_t step)
{
    return a->state.position.step < step && json_equal(a->log.settings, log->settings) &&
           strncmp(a->log.history.text, log->history.text, a->log.history.length) == 0;
}

/* Loads the folder's checkpoint, and goes on from it unless it leads to the one that was named. */
static status weigh_folder(resumption *r, checkpoint *c, const run_log *named, size_t step)
{
    const char *path = NULL;
    TRY(load_latest(r, r->folder, c, &path));
    if (path && c->log.run_id != named->run_id)
        return REFUSE(
            "%s holds another run: choose another --out, or move that run aside with --fresh",
            r->folder->path);
    if (!path || leads_to(c, named, step)) {
        bool is_damaged = false;
        checkpoint_free(c);
        return load(r, c, r->from, &is_damaged);
    }
    if (c->state.position.step != step)
        observer_say(r->told, EVENT_NOTE,
                     "%s is %s %s, so the run goes on from there. To go back, give a new --out.",
                     path, c->state.position.step > step ? "later than" : "a branch off", r->from);
    r->from = path;
    return STATUS_OK;
}

/* After --resume, the run folder may hold nothing, or the same run. Work there is never undone.
 * There may be room for only one checkpoint's arrays, so the named one gives up its own first. */
static status prefer_folder(resumption *r, checkpoint *c)
{
    bool is_used = communicator_leads(r->ranks) && folder_any_file(r->folder);
    TRY(communicator_broadcast(r->ranks, &is_used, sizeof is_used));
    if (!is_used)
        return STATUS_OK;
    checkpoint named = *c;
    size_t step = named.state.position.step;
    *c = (checkpoint){0};
    state_free(&named.state);
    roster_free(&named.roster);
    status s = weigh_folder(r, c, &named.log, step);
    checkpoint_free(&named);
    return s;
}

/* --resume names a folder's latest checkpoint, by either name, or else some one file. */
static status load_named(resumption *r, checkpoint *c, bool is_folder)
{
    const settings *s = r->settings;
    const char *slash = strrchr(s->resume, '/');
    bool is_latest = is_folder || strcmp(slash ? slash + 1 : s->resume, CHECKPOINT_FILE) == 0;
    bool stays = !s->fresh && communicator_leads(r->ranks) && file_same(r->home, r->folder->path);
    TRY(communicator_broadcast(r->ranks, &stays, sizeof stays));
    folder home = {0};
    TRY(folder_name(&home, &r->memory, r->home));
    if (is_latest)
        TRY(load_latest(r, stays ? r->folder : &home, c, &r->from));
    if (r->from && stays)
        return STATUS_OK;
    bool is_damaged = false;
    if (!r->from)
        TRY(load(r, c, r->from = is_folder ? home.files[FILE_CHECKPOINT] : s->resume, &is_damaged));
    return s->fresh ? STATUS_OK : prefer_folder(r, c);
}

bool resume_is_from(const resumption *r, run_file file)
{
    return r->from == r->folder->files[file];
}

status resume_refuse(const resumption *r, const char *format, ...)
{
    char difference[STATUS_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(difference, sizeof difference, format, arguments);
    va_end(arguments);
    if (r->has_folds)
        return REFUSE("%s holds a run with folds, and %s. That cannot change: use --out for "
                      "another folder, or --fresh to move the old run aside",
                      r->folder->path, difference);
    if (r->settings->resume)
        return REFUSE("%s. That cannot change in the middle of a run: start a new one from these "
                      "weights with --init-from %s and a new --out",
                      difference, r->from);
    return REFUSE("%s already holds a run, and %s. Nothing was changed: use --out for another "
                  "folder, --resume %s to go on with changed settings, or --fresh to move the old "
                  "run aside",
                  r->folder->path, difference, r->from);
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

/* The lead's. Whether this job carried out --fresh before it was requeued. */
static bool has_done_fresh(resumption *r)
{
    byte_buffer mark;
    return stop_job_was_requeued() && file_read(&r->memory, r->fresh_mark, &mark) == STATUS_OK &&
           strcmp(mark.bytes, stop_job_name().text) == 0;
}

/* The run folder is the checkpoint's unless --out is given. It is locked before it is read. */
static status open_folder(resumption *r, bool resumes_folder)
{
    settings *s = r->settings;
    if (s->resume) {
        char copy[PATH_MAX];
        snprintf(copy, sizeof copy, "%s", s->resume);
        TRY(pool_format(&r->memory, &r->home, "%s", resumes_folder ? copy : dirname(copy)));
    }
    TRY(settings_suggest(s, "out", "%s", r->home ? r->home : "ffnn-run"));
    TRY(folder_name(r->folder, &r->memory, s->out));
    if (communicator_leads(r->ranks) && !s->dry_run && file_exists(r->folder->path)) {
        TRY(folder_claim(r->folder));
        r->folder->was_inspected = true;
    }
    TRY(pool_format(&r->memory, &r->fresh_mark, "%s/" FRESH_MARK_FILE, r->folder->path));
    if (communicator_leads(r->ranks) && s->fresh)
        s->fresh = !has_done_fresh(r);
    return communicator_broadcast(r->ranks, &s->fresh, sizeof s->fresh);
}

status resume_find(resumption *r, checkpoint *c)
{
    settings *s = r->settings;
    bool resumes_folder = s->resume && communicator_leads(r->ranks) && file_is_folder(s->resume);
    TRY(communicator_broadcast(r->ranks, &resumes_folder, sizeof resumes_folder));
    TRY(open_folder(r, resumes_folder));
    if (s->resume)
        TRY(load_named(r, c, resumes_folder));
    else if (!s->fresh)
        TRY(load_latest(r, r->folder, c, &r->from));
    if (communicator_leads(r->ranks) && !s->fresh)
        TRY(check_folder_is_free(r->folder));
    if (!r->from)
        return STATUS_OK;
    r->has_folds = c->roster.count > 0;
    TRY(resume_settings_adopt(r, c));
    if (!s->resume && !r->has_folds && communicator_leads(r->ranks) &&
        folder_status_is(r->folder, "diverged"))
        return FAIL("the run in %s diverged. Go on from its last good checkpoint with a lower "
                    "rate, as in --resume %s --lr %g, or start again with --fresh",
                    r->folder->path, r->from, s->lr / 10);
    return STATUS_OK;
}

status resume_clear_folder(resumption *r)
{
    const char *file = folder_any_file(r->folder), *aside = NULL;
    if (file && r->settings->fresh) {
        TRY(folder_move_aside(r->folder, &r->memory, &aside));
        observer_say(r->told, EVENT_NOTE, "The old run is now in %s.", aside);
    } else if (file && !r->folder->was_inspected) {
        return REFUSE("another job has started in %s: choose another folder with --out",
                      r->folder->path);
    }
    job_name job = stop_job_name();
    if (r->settings->fresh && job.text[0])
        return file_write(r->fresh_mark, job.text, strlen(job.text));
    if (r->settings->fresh)
        unlink(r->fresh_mark);
    return STATUS_OK;
}
