/* What ffnn_train prints as a run goes on. */
#include "cli/train/console.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/metrics_text.h"
#include "cli/train/advice.h"
#include "cli/train/plan_text.h"
#include "cluster/cluster.h"

/* A run of more epochs than this prints evenly spaced ones. metrics.csv has them all. */
enum { MOST_LINES = 100 };

/* Under mpirun, standard output is a terminal even when it ends up in a file. */
static bool draws_bar(const run *r)
{
    return r->settings.progress || (isatty(STDOUT_FILENO) && !getenv("OMPI_COMM_WORLD_SIZE"));
}

static duration_text time_left(const run *r)
{
    double done = (double)(run_step(r) - r->first_step);
    double to_go = (double)r->stepper.schedule.total_steps - (double)run_step(r);
    double spent = stop_process_seconds() - r->load_seconds;
    return clock_describe(done > 0 ? spent * fmax(to_go, 0) / done : 0);
}

static void show_training(console *c, const run *r)
{
    const position *at = &r->now.state.position;
    char activity[128];
    snprintf(activity, sizeof activity, "epoch %.1f/%zu, loss %.4g, %s left",
             run_epochs(r, at->step), r->settings.epochs, at->loss_sum / fmax(at->rows, 1),
             time_left(r).text);
    meter_show(&c->meter, activity, (double)at->step / (double)r->stepper.schedule.total_steps);
}

static bool record_is_shown(const run *r)
{
    size_t period =
        r->settings.validate_every ? r->settings.validate_every : r->stepper.batches.steps;
    size_t total = r->stepper.schedule.total_steps;
    return run_step(r) >= total ||
           run_step(r) / period % divide_up(divide_up(total, period), MOST_LINES) == 0;
}

static void print_record(const run *r)
{
    metric shown = r->settings.monitor;
    if (shown == METRIC_LOSS)
        shown = r->settings.task == TASK_REGRESSION ? METRIC_RMSE : METRIC_ACCURACY;
    printf("epoch %3.6g/%zu  loss %-9.4g", round(100 * run_epochs(r, run_step(r))) / 100,
           r->settings.epochs, r->record.train_loss);
    if (r->validation_rows)
        printf("  val_loss %-9.4g  val_%s %-9.5g%c", r->record.values[METRIC_LOSS],
               metric_names[shown], r->record.values[shown],
               r->now.state.best_step == run_step(r) ? '*' : ' ');
    printf("  %.0f samples/s  %s left\n", run_samples_per_second(r), time_left(r).text);
}

static void print_ending(const run *r)
{
    printf("Finished in %s", clock_describe(run_seconds(r)).text);
    if (run_step(r) < r->stepper.schedule.total_steps)
        printf(", early, after %zu epochs with no improvement", r->settings.patience);
    if (r->validation_rows)
        printf(". The best model, from epoch %g, is", run_epochs(r, r->now.state.best_step));
    else
        printf(". The model is");
    printf(" %s\n", r->folder.files[FILE_MODEL]);
    const char *sets[] = {"validation", "test"};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        json_t *metrics = json_object_get(r->now.notes, sets[i]);
        if (metrics) {
            printf("%s: ", sets[i]);
            metrics_print_line(stdout, metrics);
        }
    }
}

static void tell(void *context, const run *r, run_event event, const char *text)
{
    console *c = context;
    if (r->settings.quiet && event != EVENT_WARNING && !r->settings.dry_run) {
        if (event == EVENT_PLAN)
            advice_give(r);
        return;
    }
    if (!c->meter.out)
        c->meter = meter_start(stdout, draws_bar(r));
    if (event == EVENT_PROGRESS) {
        text ? meter_show(&c->meter, text, r->fraction) : show_training(c, r);
        return;
    }
    if (event == EVENT_RECORD && !record_is_shown(r))
        return;
    meter_clear(&c->meter);
    if (event == EVENT_WARNING) {
        fprintf(stderr, "ffnn_train: warning: %s\n", text);
    } else if (event == EVENT_NOTE) {
        puts(text);
    } else if (event == EVENT_PLAN) {
        plan_print(r);
        advice_give(r);
    } else {
        (event == EVENT_RECORD ? print_record : print_ending)(r);
    }
    fflush(stdout);
}

observer console_observer(console *c)
{
    return (observer){tell, c};
}
