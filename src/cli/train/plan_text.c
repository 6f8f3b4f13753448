/* The start-up summary. */
#include "cli/train/plan_text.h"

#include <string.h>

#include "cli/listing.h"
#include "cli/schema_text.h"
#include "cli/train/data_text.h"
#include "cli/train/folds_text.h"
#include "cli/train/trials_text.h"
#include "train/settings/values.h"

static void print_data(const briefing *b)
{
    const names *files = &b->plan->settings->data;
    size_t weightless = b->statistics->weightless_rows;
    size_t unlabelled = b->statistics->rows[ROW_UNLABELLED] - weightless;
    printf("data      %s", strrchr(files->items[0], '/') + 1);
    if (files->count > 1)
        printf(" and %zu more", files->count - 1);
    if (b->roster)
        printf(": %zu rows", plan_training_rows(b->plan) + b->plan->validation_rows);
    else
        printf(": %zu training rows, %zu for validation", plan_training_rows(b->plan),
               b->plan->validation_rows);
    if (unlabelled)
        printf(", %zu left out for a missing target", unlabelled);
    if (weightless)
        printf(", %zu left out for a weight of zero", weightless);
    putchar('\n');
    schema_print(b->columns, stdout);
    data_print_values(b);
    data_print_split(b);
}

static void print_task(const briefing *b)
{
    const target_coder *t = &b->state->model.targets;
    char loss[OPTION_TEXT_SIZE];
    loss_format(&b->plan->settings->loss, loss);
    printf("task      %s%s, %zu %s%s (%s), %s loss\n", task_names[t->task],
           b->plan->task_was_inferred ? " (inferred; --task overrides)" : "", t->labels.count,
           t->task == TASK_CLASSIFICATION ? "class" : "target",
           t->task == TASK_CLASSIFICATION && t->labels.count > 1 ? "es" : plural(t->labels.count),
           names_describe(&t->labels, 10).text, loss);
}

static void print_features(const briefing *b)
{
    static const char *const scales[] = {"robust scaling", "standard scaling", "no scaling"};
    const featuriser *f = &b->state->model.features;
    printf("features  %zu from %zu input%s: %s%s", f->input_count, f->value_count,
           plural(f->value_count),
           b->inherits_model ? "scaled as in the first model" : scales[b->plan->settings->scale],
           f->soft_clip ? ", outliers clipped softly" : "");
    if (f->binned.count)
        printf(", bins for %zu column%s", f->binned.count, plural(f->binned.count));
    if (f->binned.count && !b->inherits_model)
        printf(" (up to %zu each)", b->plan->settings->bins);
    if (f->indicators.count)
        printf(", missing values filled in and flagged in %zu column%s", f->indicators.count,
               plural(f->indicators.count));
    if (f->categories.count)
        printf(", one-hot for %zu column%s", f->categories.count, plural(f->categories.count));
    if (f->embedded.count)
        printf(", embeddings for %zu column%s", f->embedded.count, plural(f->embedded.count));
    putchar('\n');
}

static void print_network(const briefing *b)
{
    const network *n = &b->state->model.network;
    printf("network   %zu", n->layers[0].inputs);
    for (size_t i = 0; i < n->layer_count; i++)
        printf("-%zu", n->layers[i].outputs);
    if (n->layer_count > 1)
        printf(", %s%s, dropout %g", activation_names[n->activation],
               n->layer_norm ? ", layer norm" : "", b->plan->settings->dropout);
    printf(", %zu weights\n", network_all_weights(n));
}

static void print_training(const briefing *b)
{
    const settings *s = b->plan->settings;
    const schedule *rates = &b->plan->schedule;
    printf("training  %zu epoch%s of %zu step%s at batch %zu", s->epochs, plural(s->epochs),
           b->plan->order.steps, plural(b->plan->order.steps), s->batch_size);
    if (b->plan->refits && s->batch_size > plan_training_rows(b->plan))
        printf(" (validation rows too, which count only at the end)");
    printf(", %s, weight decay %g", optimiser_names[s->optimiser], s->weight_decay);
    if (s->optimiser == OPTIMISER_BFGS && s->relative_decay > 0)
        printf(", relative decay %g", s->relative_decay);
    if (s->sparsity > 0)
        printf(", sparsity %g", s->sparsity);
    if (s->clip_norm > 0)
        printf(", clip norm %g", s->clip_norm);
    if (s->average > 0)
        printf(", average %g", s->average);
    if (s->label_smoothing > 0)
        printf(", label smoothing %g", s->label_smoothing);
    if (s->optimiser == OPTIMISER_BFGS)
        printf("\nschedule  none: a line search finds the length of each move\n");
    else
        printf("\nschedule  lr %g, %s over %zu steps, of which %zu warm up\n", s->lr,
               schedule_names[s->schedule], rates->total_steps, rates->warmup_steps);
}

static void print_machine(const briefing *b)
{
    static const char *const precisions[] = {"fp32", "bf16 (first layer fp32)", "bf16"};
    const kernels *k = b->machine->kernels;
    size_t threads = b->are_side_by_side ? b->plan->all_threads : b->plan->step_threads;
    bf16_layers rounded = b->state->bf16_layers;
    printf("machine   %zu rank%s x %zu thread%s, %s, %s%s, about %.0f MB of memory per rank\n",
           b->ranks, plural(b->ranks), threads, plural(threads), isa_names[k->isa],
           precisions[rounded],
           rounded != BF16_NONE && !k->native_bf16 ? " emulated (fp32 is faster here)" : "",
           1 + b->plan->rank_bytes / 1e6);
    if (b->plan->residence != SHARD_RESIDENT)
        printf("streaming the rows do not fit in memory, and are read from %s/cache %s\n",
               b->folder,
               b->plan->residence == SHARD_BY_WINDOW ? "ahead of the steps"
                                                     : "one at a time, which is slower");
}

void plan_print(const briefing *b)
{
    print_data(b);
    print_task(b);
    trials_print(b->trials);
    if (b->untried > 1)
        printf("trials    a real run would choose among %zu candidates; this is --trials off\n",
               b->untried);
    if (b->roster)
        folds_print_plan(b);
    if (!b->roster || b->roster->count == b->roster->folds) {
        print_features(b);
        print_network(b);
        print_training(b);
    }
    print_machine(b);
    if (b->resumed)
        printf("resuming  from %s, at step %zu\n", b->resumed, b->state->position.step);
    printf("output    %s/%s\n", b->folder,
           b->plan->settings->dry_run ? " (a dry run changes nothing there)" : "");
}
