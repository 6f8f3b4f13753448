/* Training the networks of a run with folds. */
#include "learn/folds/fold_run.h"

#include <math.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "learn/folds/bars.h"
#include "learn/folds/mixing.h"
#include "train/footprint.h"
#include "train/setup/task.h"
#include "train/workshop.h"

/* With this many threads for each network, they gain more from taking turns with all of them. */
enum { THREADS_WORTH_TURNS = 4 };

static bool needs_noise(const settings *s)
{
    return bars_suit(s) && s->loss.kind != LOSS_GAUSSIAN;
}

/* With no trials, the run's own settings are settled by the rules. */
static status enrol_usual(roster *r, trainer *t)
{
    const situation run = plan_situation(&t->problem, t->state->origin);
    TRY(plan_check_rows(&t->statistics));
    t->plan.task_was_inferred |= !settings_has(t->settings, "task");
    TRY(task_choose(t->settings, &t->statistics, &t->problem.rows->schema->targets));
    TRY(defaults_from_statistics(t->settings, &run, &t->statistics));
    return roster_add_recipe(r, usual_recipe->name, t->settings);
}

static size_t side_by_side(const fold_run *f, size_t trainees)
{
    bool takes_turns = f->threads > THREADS_WORTH_TURNS * trainees;
    return takes_turns ? 1 : size_min(size_min(f->threads, trainees), f->most_at_once);
}

/* A network that has finished keeps two sets of parameters. */
static double networks_to_come(const roster *r, const network *each)
{
    size_t sets = 0;
    for (const trainee *t = r->trainees; t < r->trainees + r->count; t++)
        sets += t->stage == STAGE_WAITING ? 2 : 0;
    return (double)(sets * each->parameter_count * sizeof(float));
}

/* Every network is taken to be like the first. The table is held twice while it is gathered, and
 * mixing and the noise's networks encode its rows again. The trainer has fitted a large table's own
 * rows into the limit. The rest cannot be streamed, and is refused now rather than after the work.
 */
static status plan_memory(fold_run *f, trainer *t)
{
    const roster *r = f->roster;
    bool is_mixed = mixing_is_needed(r) || r->learns_noise;
    bool has_table = f->is_small || is_mixed || bars_suit(&f->first);
    double table = has_table ? (double)fold_table_bytes(f->rows, f->outputs) : 0;
    double networks = networks_to_come(r, &t->state->model.network), training = 0, each = table;
    if (f->is_small) {
        t->plan.residence = SHARD_RESIDENT;
        TRY(footprint_of_trainer(t, &each));
    }
    TRY(footprint_estimate(t, &training));
    double need = cpus_memory_held() + networks +
                  fmax((is_mixed ? 3.5 : 2) * table, f->is_small * (table + each));
    double spare = footprint_to_spare(t, need);
    if (spare < 0 && f->given->memory > 0)
        return REFUSE("this run's folds need %.0f MB on a rank, and --memory allows %.0f MB: raise "
                      "that, or train a single network",
                      ceil((f->given->memory - spare) / 1e6) + 1, f->given->memory / 1e6);
    f->most_at_once = workshop_room_for(&f->first.hidden, each, spare);
    size_t trainees = f->is_small ? r->count : r->learns_noise * r->folds;
    size_t at_once = size_max(side_by_side(f, divide_up(trainees, f->at->ranks->size)), 1);
    t->plan.rank_bytes = fmax(need + (double)(at_once - 1) * each, training + networks);
    return STATUS_OK;
}

status fold_run_plan(fold_run *f, trainer *t)
{
    roster *r = f->roster;
    bool is_new = t->state->origin != ORIGIN_RUN;
    f->given = t->settings;
    if (!r->count)
        TRY(enrol_usual(r, t));
    TRY(settings_copy(&f->first, t->settings));
    TRY(settings_suggest_json(&f->first, r->trainees[0].settings));
    t->settings = &f->first;
    TRY(trainer_plan(t));
    if (is_new && f->given->preset == PRESET_BEST && needs_noise(t->settings))
        TRY(roster_add_noise(r, f->given));
    if (!r->trainees[0].planned_steps)
        r->trainees[0].planned_steps = t->plan.schedule.total_steps;
    f->rows = t->problem.rows;
    f->stamp = t->problem.stamp;
    f->at = &t->at;
    f->split = t->statistics.split;
    f->outputs = model_outputs(&t->state->model);
    f->threads = t->plan.all_threads;
    f->held_out_bytes = footprint_for_holdout(t);
    f->is_small = fold_table_holds_all(f->rows, f->outputs);
    return plan_memory(f, t);
}

status fold_run_take_table(fold_run *f)
{
    return f->table.schema ? STATUS_OK
                           : fold_table_take(&f->table, f->rows, f->outputs, &f->split, f->at);
}

status fold_run_mix(fold_run *f)
{
    if (!f->is_mixed)
        TRY(mixing_choose(&f->mixture, f->roster, &f->table, f->at, f->threads));
    f->is_mixed = true;
    mixing_share_noise(&f->mixture, f->roster);
    return STATUS_OK;
}

void fold_run_drop_tables(fold_run *f)
{
    fold_table_free(&f->residuals);
    fold_table_free(&f->table);
}

status fold_run_start(fold_run *f, trainer *t)
{
    trainer_free(t);
    return f->is_small ? fold_run_take_table(f) : STATUS_OK;
}

/* A trainee, and how far one rank is to take it. */
typedef struct {
    size_t index, limit;
} errand;

/* The errands that the ranks run between two meetings. */
typedef struct {
    fold_run *run;
    const fold_table *table;
    errand *errands; /* every rank's: they are dealt round in order */
    size_t count;
    double deadline;
} shift;

/* A rank's first task always gets somewhere, however near the deadline is. */
static status run_errand(workshop *w, size_t thread, size_t task)
{
    const shift *h = w->context;
    const communicator *ranks = w->at->ranks;
    const errand *e = &h->errands[ranks->rank + task * ranks->size];
    trainee *who = &h->run->roster->trainees[e->index];
    array_source rows = fold_table_source(h->table);
    communicator alone;
    settings machine = *h->run->given;
    machine.threads = 0; /* the workshop shares them out */
    machine.memory = 0;  /* and plan_memory has allowed for all of them together */
    turn u;
    status s = turn_begin(&u, who, &machine,
                          (problem){&rows.source, .fold = e->index % h->run->roster->folds},
                          workshop_place(w, &alone));
    for (bool goes_on = !s; goes_on;) {
        s = turn_advance(&u, e->limit);
        workshop_check_in(w, thread, (double)who->state.position.step / (double)who->planned_steps);
        if (clock_seconds() > h->deadline)
            w->stops = true;
        goes_on = !s && !trainee_is_over(who) && !w->stops && who->state.position.step < e->limit;
    }
    if (!s && !trainee_is_over(who))
        s = turn_check(&u);
    turn_end(&u);
    return s;
}

/* Lists an errand for each trainee that is not over. Under a limit of `steps`, only as many are
 * listed as there are ranks, and they share those steps. */
static void list_errands(shift *h, range among, size_t steps)
{
    const fold_run *f = h->run;
    for (size_t i = among.begin; i < among.end; i++)
        if (!trainee_is_over(&f->roster->trainees[i]))
            h->errands[h->count++] = (errand){i, SIZE_MAX};
    if (steps == SIZE_MAX)
        return;
    h->count = size_min(size_min(h->count, f->at->ranks->size), steps);
    for (size_t i = 0; i < h->count; i++)
        h->errands[i].limit = f->roster->trainees[h->errands[i].index].state.position.step +
                              range_length(range_part(steps, 1, i, h->count));
}

static status work_shift(shift *h, pool *scratch)
{
    fold_run *f = h->run;
    communicator *ranks = f->at->ranks;
    workshop w = {f->at, "training the networks", run_errand, h,
                  .count = (h->count + ranks->size - 1 - ranks->rank) / ranks->size};
    TRY(workshop_run(&w, f->threads, side_by_side(f, w.count)));
    uint64_t *was_taken = NULL;
    TRY(ALLOCATE(scratch, was_taken, h->count));
    for (size_t task = 0; task < size_min(w.taken, w.count); task++)
        was_taken[ranks->rank + task * ranks->size] = 1;
    TRY(communicator_sum_words(ranks, was_taken, h->count));
    for (size_t i = 0; i < h->count; i++)
        if (was_taken[i])
            TRY(roster_share(f->roster, h->errands[i].index, ranks, i % ranks->size));
    return STATUS_OK;
}

static status advance_apart(fold_run *f, const fold_table *table, range among, size_t steps,
                            double seconds)
{
    pool scratch = {0};
    shift h = {f, table, .deadline = clock_seconds() + seconds};
    status s = ALLOCATE(&scratch, h.errands, range_length(among));
    if (s == STATUS_OK) {
        list_errands(&h, among, steps);
        s = work_shift(&h, &scratch);
    }
    pool_free(&scratch);
    return s;
}

static status advance_together(fold_run *f, size_t index, size_t steps)
{
    trainee *who = &f->roster->trainees[index];
    if (!f->turn.trainee)
        TRY(turn_begin(&f->turn, who, f->given,
                       (problem){f->rows, .stamp = f->stamp, .fold = index % f->roster->folds},
                       *f->at));
    return turn_advance(&f->turn, steps == SIZE_MAX ? steps : who->state.position.step + steps);
}

static status check_recipes(const roster *r)
{
    if (roster_has_hope(r))
        return STATUS_OK;
    return FAIL("training diverged on one of the folds: start again with --fresh and a lower --lr");
}

static void end_turn_if_over(fold_run *f)
{
    if (f->turn.trainee && trainee_is_over(f->turn.trainee))
        turn_end(&f->turn);
}

status fold_run_advance(fold_run *f, size_t limit, double seconds)
{
    const roster *r = f->roster;
    end_turn_if_over(f);
    size_t next = roster_next(r), noise = r->recipes * r->folds;
    size_t steps = limit == SIZE_MAX ? limit : limit - roster_steps(r);
    if (next >= noise && !f->residuals.schema) {
        TRY(fold_run_take_table(f));
        TRY(fold_run_mix(f));
        TRY(bars_find_residuals(&f->residuals, &f->mixture, r, &f->table, f->at, f->threads));
    }
    if (next >= noise)
        TRY(advance_apart(f, &f->residuals, (range){noise, r->count}, steps, seconds));
    else if (f->is_small)
        TRY(advance_apart(f, &f->table, (range){next, noise}, steps, seconds));
    else
        TRY(advance_together(f, next, steps));
    return check_recipes(r);
}

status fold_run_check(fold_run *f)
{
    if (f->turn.trainee && !trainee_is_over(f->turn.trainee))
        TRY(turn_check(&f->turn));
    end_turn_if_over(f);
    return check_recipes(f->roster);
}

void fold_run_free(fold_run *f)
{
    turn_end(&f->turn);
    fold_run_drop_tables(f);
    settings_free(&f->first);
}
