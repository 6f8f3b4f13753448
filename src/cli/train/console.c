/* What ffnn_train prints as a run goes on. */
#include "cli/train/console.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/metrics_text.h"
#include "cli/train/advice.h"
#include "cli/train/folds_text.h"
#include "cli/train/plan_text.h"

/* A run of more epochs than this prints evenly spaced ones. metrics.csv has them all. */
enum { MOST_LINES = 100 };

/* Under mpirun, standard output is a terminal even when it ends up in a file. */
static bool draws_bar(const settings *s)
{
    return s->progress || (isatty(STDOUT_FILENO) && !getenv("OMPI_COMM_WORLD_SIZE"));
}

/* More than --epochs once a refit has begun. */
static size_t all_epochs(const standing *now)
{
    return divide_up(now->plan->schedule.total_steps, now->plan->order.steps);
}

static void show_training(console *c, const standing *now)
{
    const position *at = &now->state->position;
    char activity[128];
    snprintf(activity, sizeof activity, "epoch %.1f/%zu, loss %.4g, %s left",
             plan_epochs(now->plan, at->step), all_epochs(now),
             at->rows > 0 ? at->loss_sum / at->rows : now->record->train_loss,
             clock_describe(now->seconds_left).text);
    meter_show(&c->meter, activity, (double)at->step / (double)now->plan->schedule.total_steps);
}

static bool record_is_shown(const standing *now)
{
    size_t step = now->state->position.step, period = plan_record_period(now->plan, step);
    size_t total = now->plan->schedule.total_steps;
    enum { SPREAD_RECORDS_A_LINE = 8 }; /* two lines for each doubling of the steps */
    size_t every = plan_spreads_records(now->plan)
                       ? SPREAD_RECORDS_A_LINE
                       : divide_up(divide_up(total, period), MOST_LINES);
    return step >= total || step / period % every == 0;
}

/* The columns of the table of records. With the longest metric and time they fill the console. */
enum { EPOCH_WIDTH = 17, LOSS_WIDTH = 9 };

static metric shown_metric(const plan *p)
{
    return p->settings->monitor == METRIC_LOSS ? p->telling_metric : p->settings->monitor;
}

static int metric_width(const plan *p)
{
    return (int)size_max(strlen("val_") + strlen(metric_names[shown_metric(p)]),
                         strlen("1.2345e+06 *"));
}

static void print_heading(const plan *p)
{
    printf("%*s %-*s", EPOCH_WIDTH, "", LOSS_WIDTH, "loss");
    if (p->validation_rows)
        printf(" %-*s val_%-*s", LOSS_WIDTH, "val_loss", metric_width(p) - (int)strlen("val_"),
               metric_names[shown_metric(p)]);
    puts(" samples/s  time left");
}

static void print_record(const standing *now)
{
    const plan *p = now->plan;
    const record *r = now->record;
    size_t step = now->state->position.step;
    char epoch[64], score[64];
    snprintf(epoch, sizeof epoch, "epoch %3.6g/%zu", round(100 * plan_epochs(p, step)) / 100,
             all_epochs(now));
    snprintf(score, sizeof score, "%-7.5g%s", r->values[shown_metric(p)],
             now->state->best_step == step ? " *" : "");
    printf("%-*s %-*.4g", EPOCH_WIDTH, epoch, LOSS_WIDTH, r->train_loss);
    if (now->state->refit_step)
        printf(" %-*s", LOSS_WIDTH + 1 + metric_width(p), "learning from all rows");
    else if (p->validation_rows)
        printf(" %-*.4g %-*s", LOSS_WIDTH, r->values[METRIC_LOSS], metric_width(p), score);
    printf(" %9.0f  %s\n", state_samples_per_second(now->state),
           clock_describe(now->seconds_left).text);
}

static void print_metrics(const char *rows, json_t *metrics)
{
    if (!json_is_object(metrics))
        return;
    printf("%s: ", rows);
    metrics_print_line(stdout, metrics);
}

static void print_ending(const standing *now)
{
    const train_state *state = now->state;
    printf("Finished in %s", clock_describe(state->seconds[TIME_TOTAL]).text);
    if (state->position.step < now->plan->schedule.total_steps)
        printf(", early, after %zu epochs with no improvement", now->plan->settings->patience);
    if (state->refit_step)
        printf(". The best model, from epoch %g, went on to learn from all rows, and is",
               plan_epochs(now->plan, state->best_step));
    else if (now->plan->validation_rows && !state->best_step)
        printf(". Nothing beat the starting weights, which are kept as");
    else if (now->plan->validation_rows)
        printf(". The best model, from epoch %g, is", plan_epochs(now->plan, state->best_step));
    else
        printf(". The model is");
    printf(" %s\n", now->model_file);
    print_metrics("validation", state_validation_metrics(state));
    print_metrics("test", state->test_metrics);
}

static void print_folds_ending(const standing *now, const json_t *summary)
{
    printf("Finished in %s. The model is %s\n",
           clock_describe(now->state->seconds[TIME_TOTAL]).text, now->model_file);
    folds_print_shares(summary);
    print_metrics("out of fold", json_object_get(summary, "validation"));
    print_metrics("test", json_object_get(summary, "test"));
}

static void print_event(console *c, const event *e)
{
    if (!c->meter.out)
        c->meter = meter_start(stdout, draws_bar(c->settings));
    if (e->kind != EVENT_WORK && e->kind != EVENT_STEPS) {
        meter_clear(&c->meter);
        if (e->kind == EVENT_RECORD && !c->is_in_table)
            print_heading(e->standing->plan);
        c->is_in_table = e->kind == EVENT_RECORD;
    }
    switch (e->kind) {
    case EVENT_NOTE:
        puts(e->text);
        break;
    case EVENT_WARNING:
        fprintf(stderr, "ffnn_train: warning: %s\n", e->text);
        break;
    case EVENT_WORK:
        meter_show(&c->meter, e->text, e->fraction);
        break;
    case EVENT_PLAN:
        plan_print(e->briefing);
        break;
    case EVENT_STEPS:
        show_training(c, e->standing);
        break;
    case EVENT_RECORD:
        print_record(e->standing);
        break;
    case EVENT_FINISHED:
        print_ending(e->standing);
        break;
    case EVENT_FOLDS_FINISHED:
        print_folds_ending(e->standing, e->summary);
        break;
    }
    fflush(stdout);
}

static void tell(void *context, const event *e)
{
    console *c = context;
    bool is_heard = e->kind == EVENT_WARNING || !c->settings->quiet || c->settings->dry_run;
    if (is_heard && (e->kind != EVENT_RECORD || record_is_shown(e->standing)))
        print_event(c, e);
    if (e->kind == EVENT_PLAN)
        advice_give(e->briefing, &(observer){tell, c});
}

observer console_observer(console *c)
{
    return (observer){tell, c};
}
