/* The first half of a job, up to its plan. */
#include "run/job_plan.h"

#include <omp.h>

#include "base/clock.h"
#include "run/origin.h"
#include "run/trial_files.h"
#include "train/footprint.h"

status job_show_work(void *context, const char *activity, double fraction)
{
    const job *j = context;
    observer_tell(&j->told, (event){EVENT_WORK, activity, .fraction = fraction});
    return STATUS_OK;
}

static status show_loading(void *context, const char *activity, double fraction)
{
    TRY(communicator_check_loading(((job *)context)->ranks));
    return job_show_work(context, activity, fraction);
}

void job_tell_plan(const job *j)
{
    const trainer *t = &j->trainer;
    briefing b = {.plan = &t->plan,
                  .state = t->state,
                  .statistics = &t->statistics,
                  .validation = &t->validation,
                  .test = &t->test,
                  .columns = dataset_scan(j->data.rows),
                  .machine = &t->at.machine,
                  .ranks = j->ranks->size,
                  .typed = j->asked->typed,
                  .folder = j->folder.path,
                  .trials = j->checkpoint.log.trials,
                  .roster = j->checkpoint.roster.count ? &j->checkpoint.roster : NULL,
                  .are_side_by_side = j->folds.is_small,
                  .untried = j->untried,
                  .resumed = j->resumption.from,
                  .inherits_model = j->checkpoint.log.init_from != NULL};
    observer_tell(&j->told, (event){EVENT_PLAN, .briefing = &b});
}

/* The lead's. A model to start from is read whole before anything is written, so it is safe. */
static status protect_inputs(const job *j)
{
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name; o++) {
            if (!o->names_files || !g->is_stored)
                continue;
            names inputs = request_paths(o, option_field(g, o, &j->asked->settings));
            for (size_t i = 0; i < inputs.count; i++)
                for (size_t kind = 0; kind < FILE_KINDS; kind++)
                    if (file_same(inputs.items[i], j->folder.files[kind]))
                        return REFUSE(
                            "the run would replace its own input %s: choose another --out",
                            inputs.items[i]);
        }
    return STATUS_OK;
}

/* Settles the request, and which run this job works on. */
static status find_run(job *j)
{
    settings *s = &j->asked->settings;
    machine *m = &j->trainer.at.machine;
    TRY(request_read(j->asked, j->ranks, &j->told));
    if (communicator_leads(j->ranks))
        j->limit = stop_plan_limit(s->time_limit);
    TRY(machine_inspect(m, j->ranks, s->isa));
    omp_set_num_threads((int)(s->threads ? s->threads : m->threads)); /* for the readers of text */
    TRY(trial_files_recall_request(j->asked, j->ranks));
    TRY(resume_find(&j->resumption, &j->checkpoint));
    j->trainer.at.cache = j->folder.cache;
    if (communicator_leads(j->ranks))
        TRY(protect_inputs(j));
    j->seconds_before = j->checkpoint.state.seconds[TIME_TOTAL];
    return j->resumption.from ? STATUS_OK : origin_begin_run(&j->checkpoint, s, j->ranks);
}

/* Notes a fingerprint of some data. Returns whether a resumed run had another. */
static bool has_changed(const job *j, uint64_t *stored, uint64_t found)
{
    bool differs = j->resumption.from && found != *stored;
    *stored = found;
    return differs;
}

static status run_trials(job *j)
{
    trainer *t = &j->trainer;
    double start = clock_seconds();
    trial_files files = {&j->folder, j->ranks, .requested = j->checkpoint.log.requested};
    files.log.roster = &j->checkpoint.roster;
    files.log.checks_held_out = true;
    status s = trial_files_settle(&files, t);
    j->checkpoint.log.trials = files.log.table;
    j->untried = files.log.untried;
    j->untried_bytes = files.log.untried_bytes;
    t->state->seconds[TIME_TRIALS] = clock_seconds() - start;
    if (s == STATUS_PAUSED && j->ranks->stop == STOP_DEADLINE && !j->ranks->has_progressed)
        return FAIL("the time limit leaves no time for one trial: give the job more time, or add "
                    "--trials off");
    TRY(s);
    TRY(data_files_rewind(&j->data, t->settings, t->state));
    t->problem = data_files_problem(&j->data);
    return STATUS_OK;
}

static status read_and_plan(job *j)
{
    trainer *t = &j->trainer;
    run_log *log = &j->checkpoint.log;
    resumption *r = &j->resumption;
    TRY(data_files_open(&j->data, j->asked, r, &j->checkpoint, &(progress){show_loading, j}));
    t->problem = data_files_problem(&j->data);
    t->draws_for_trials = true;
    const roster *trainees = &j->checkpoint.roster;
    if (trainees->count) /* the cache has the statistics of the fold that is under way */
        t->problem.fold = roster_next(trainees) % trainees->folds;
    TRY(trainer_read(t));
    if (has_changed(j, &log->data_fingerprint, t->statistics.fingerprint))
        return resume_refuse(r, "the data differs from the data that it was trained on");
    if (r->from && !schema_fits(&t->state->model.schema, t->problem.rows->schema))
        return REFUSE("%s is damaged: its model's columns are not its data's", r->from);
    if (trials_are_wanted(t) || t->settings->folds)
        data_files_record_pipes(&j->data, j->folder.cache);
    t->problem = data_files_problem(&j->data);
    if (trials_are_wanted(t))
        TRY(run_trials(j));
    TRY(t->settings->folds ? fold_run_plan(&j->folds, t) : trainer_plan(t));
    bool validates_anew =
        has_changed(j, &log->validation_fingerprint, t->validation.totals.fingerprint);
    if (validates_anew && (t->problem.validation || !t->settings->resume))
        return resume_refuse(r,
                             "the validation data differs from the data that it was validated on");
    bool tests_anew = has_changed(j, &log->test_fingerprint, t->test.totals.fingerprint);
    if (tests_anew && !t->settings->resume)
        return resume_refuse(r, "the test data differs from the data that it was given");
    r->has_changes |= tests_anew || validates_anew;
    return STATUS_OK;
}

status job_plan(job *j)
{
    TRY(find_run(j));
    if (j->asked->settings.memory > 0)
        memory_keep_no_spare();
    return read_and_plan(j);
}
