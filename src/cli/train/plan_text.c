/* The start-up summary. */
#include "cli/train/plan_text.h"

#include <string.h>

#include "cluster/cluster.h"
#include "train/syntax.h"

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void print_data(const run *r)
{
    const names *files = &r->settings.data;
    size_t unlabelled = r->census.rows[ROW_UNLABELLED];
    printf("data      %s", strrchr(files->items[0], '/') + 1);
    if (files->count > 1)
        printf(" and %zu more", files->count - 1);
    printf(": %zu training rows, %zu for validation", r->stepper.batches.rows, r->validation_rows);
    if (unlabelled)
        printf(", %zu left out for a missing target", unlabelled);
    putchar('\n');
    dataset_describe(r->dataset, stdout);
}

static void print_task(const run *r)
{
    const target_coder *t = &r->now.model.targets;
    char loss[OPTION_TEXT_SIZE];
    loss_format(&r->settings.loss, loss);
    printf("task      %s%s, %zu %s%s (%s), %s loss\n", task_names[t->task],
           r->task_was_inferred ? " (inferred; --task overrides)" : "", t->labels.count,
           t->task == TASK_CLASSIFICATION ? "class" : "target",
           t->task == TASK_CLASSIFICATION && t->labels.count > 1 ? "es" : plural(t->labels.count),
           names_describe(&t->labels, 10).text, loss);
}

static void print_features(const run *r)
{
    static const char *const scales[] = {"robust scaling", "standard scaling", "no scaling"};
    const featuriser *f = &r->now.model.features;
    printf("features  %zu input%s: %s%s", f->input_count, plural(f->input_count),
           r->inherits_model ? "scaled as in the first model" : scales[r->settings.scale],
           f->soft_clip ? ", soft clip" : "");
    if (f->binned.count)
        printf(", bins for %zu", f->binned.count);
    if (f->binned.count && !r->inherits_model)
        printf(" (up to %zu each)", r->settings.bins);
    if (f->indicators.count)
        printf(", imputing and a missing flag for %zu", f->indicators.count);
    if (f->categories.count)
        printf(", one-hot for %zu", f->categories.count);
    putchar('\n');
}

static void print_network(const run *r)
{
    const network *n = &r->now.model.network;
    printf("network   %zu", n->layers[0].inputs);
    for (size_t i = 0; i < n->layer_count; i++)
        printf("-%zu", n->layers[i].outputs);
    if (n->layer_count > 1)
        printf(", %s%s, dropout %g", activation_names[n->activation],
               n->layer_norm ? ", layer norm" : "", r->settings.dropout);
    printf(", %zu weights\n", n->weight_count);
}

static void print_training(const run *r)
{
    const settings *s = &r->settings;
    const schedule *plan = &r->stepper.schedule;
    printf("training  %zu epoch%s of %zu step%s at batch %zu, %s, weight decay %g", s->epochs,
           plural(s->epochs), r->stepper.batches.steps, plural(r->stepper.batches.steps),
           s->batch_size, optimizer_names[s->optimizer], s->weight_decay);
    if (s->sparsity > 0)
        printf(", sparsity %g", s->sparsity);
    if (s->clip_norm > 0)
        printf(", clip norm %g", s->clip_norm);
    if (s->average > 0)
        printf(", average %g", s->average);
    if (s->label_smoothing > 0)
        printf(", label smoothing %g", s->label_smoothing);
    printf("\nschedule  lr %g, %s over %zu steps, of which %zu warm up\n", s->lr,
           schedule_names[s->schedule], plan->total_steps, plan->warmup_steps);
}

static void print_machine(const run *r)
{
    static const char *const precisions[] = {"fp32", "bf16 (first layer fp32)", "bf16"};
    const stepper *t = &r->stepper;
    printf("machine   %zu rank%s x %zu thread%s, %s, %s%s, about %.0f MB of memory per rank\n",
           cluster_size(), plural(cluster_size()), t->threads, plural(t->threads),
           isa_names[t->kernels->isa], precisions[t->rounding],
           t->rounding != ROUNDING_NONE && !t->kernels->native_bf16
               ? " emulated (fp32 is faster here)"
               : "",
           1 + r->rank_bytes / 1e6);
}

void plan_print(const run *r)
{
    print_data(r);
    print_task(r);
    print_features(r);
    print_network(r);
    print_training(r);
    print_machine(r);
    if (r->resumed)
        printf("resuming  from %s, at step %zu\n", r->resumed, run_step(r));
    printf("output    %s/%s\n", r->folder.path,
           r->settings.dry_run ? " (a dry run writes nothing)" : "");
}
