/* What ffnn_train says of the data before it trains. */
#include "cli/train/data_text.h"

#include <math.h>
#include <string.h>

#include "cli/listing.h"

enum { MOST_NAMED = 8 };

void data_print_split(const briefing *b)
{
    static const char *const meanings[][2] = {
        [SPLIT_RANDOM] = {"rows are held out by their numbers", "rows get folds by their numbers"},
        [SPLIT_CONTENT] = {"copies of a row stay together", "copies of a row share a fold"},
        [SPLIT_GROUP] = {"whole groups are held out", "each fold is whole groups"},
        [SPLIT_LAST] = {"the latest rows validate", "the latest rows are the folds"}};
    const split_choice *chosen = &b->plan->settings->split;
    if (!b->statistics->rows[ROW_VALIDATES])
        return;
    printf("split     %s%s%s: ", split_names[chosen->kind], *chosen->column ? ":" : "",
           chosen->column);
    fputs(meanings[chosen->kind][b->roster != NULL], stdout);
    if (b->plan->refits)
        printf(chosen->kind == SPLIT_LAST ? ", and are then learnt too"
                                          : "; in the end all rows are learnt");
    if (chosen->reason)
        printf("\n          chosen since %s; --split overrides", chosen->reason);
    putchar('\n');
}

static void list_missing(const census *c)
{
    listing l = {.out = stdout, .label = "missing"};
    for (size_t v = 0; v < c->schema->inputs.width;) {
        const column *in = census_column(c, v);
        double share = 0;
        for (size_t end = v + in->width; v < end; v++)
            share += 100 * c->missing[v] / (c->rows * (double)in->width);
        char detail[NUMBER_SIZE];
        snprintf(detail, sizeof detail, share < 10 ? " %.2g%%" : " %.3g%%", share);
        if (share > 0)
            listing_add(&l, in->name, detail);
    }
    listing_end(&l);
}

/* NULL for a label that the model lacks. */
static const char *class_label(const target_coder *t, const tally_entry *e)
{
    size_t index = t->value_count > 1 ? (size_t)e->value : targets_class(t, &e->value);
    return index < t->labels.count ? t->labels.items[index] : NULL;
}

static void list_classes(const target_coder *t, const tally *rows)
{
    listing l = {.out = stdout, .label = "rows of each class"};
    for (const tally_entry *e = rows->entries; e < rows->entries + rows->count; e++) {
        char detail[NUMBER_SIZE];
        snprintf(detail, sizeof detail, " (%.0f)", e->weight);
        if (class_label(t, e))
            listing_add(&l, class_label(t, e), detail);
    }
    listing_end(&l);
}

static void list_transforms(listing *l, const scaling *s, const columns *list)
{
    size_t v = 0;
    for (const column *c = list->items; c < list->items + list->count; v += c++->width)
        for (size_t i = 0; i < c->width; i++) {
            if (s->transform[v + i] == TRANSFORM_NONE)
                continue;
            char detail[2 * NUMBER_SIZE] = "";
            int at = c->width > 1 ? snprintf(detail, sizeof detail, "[%zu]", i) : 0;
            snprintf(detail + at, sizeof detail - (size_t)at, " (%s)",
                     transform_names[(int)s->transform[v + i]]);
            listing_add(l, c->name, detail);
        }
}

void data_print_values(const briefing *b)
{
    const model *m = &b->state->model;
    list_missing(&b->statistics->census);
    if (m->targets.task == TASK_CLASSIFICATION)
        list_classes(&m->targets, &b->statistics->class_rows);
    listing l = {.out = stdout, .label = "transforms"};
    list_transforms(&l, &m->features.scaling, &m->schema.inputs);
    if (m->targets.task == TASK_REGRESSION)
        list_transforms(&l, &m->targets.scaling, &m->schema.targets);
    listing_end(&l);
}

/* Those that the user set aside are no news. */
static void warn_of_columns_left_out(const briefing *b, const observer *to)
{
    static const char *const asked[] = {"ignored", "not chosen", "another name for a column"};
    const schema_scan *s = b->columns;
    for (size_t first = 0; first < s->reasons.count; first++) {
        const char *reason = s->reasons.items[first];
        bool is_news = names_find(&s->reasons, reason) == first;
        for (size_t i = 0; i < COUNT_OF(asked); i++)
            is_news &= strcmp(reason, asked[i]) != 0;
        names dropped = {0};
        for (size_t i = first; is_news && i < s->reasons.count; i++)
            if (strcmp(s->reasons.items[i], reason) == 0 &&
                names_add(&dropped, s->left_out.items[i]))
                break;
        if (dropped.count)
            observer_say(to, EVENT_WARNING, "left out (%s): %s; --features names the inputs to use",
                         reason, names_describe(&dropped, MOST_NAMED).text);
        names_free(&dropped);
    }
}

static bool is_constant(const census *c, const census *training, size_t value)
{
    (void)training;
    return census_is_constant(c, value);
}

/* Whether the value is of no use in over half of the rows that training would lead one to expect it
 * in. It is of no use if it is a category unseen in training, or is missing from held-out rows. */
static bool is_lost(const census *c, const census *training, size_t value)
{
    double usual = c == training ? 0 : training->missing[value] / training->rows;
    double useless = c->unknown[value] + (c == training ? 0 : c->missing[value]);
    return useless > c->rows * (1 + usual) / 2;
}

/* Names the inputs all of whose values meet a test. */
static void warn_of_inputs(const census *c, const census *training, const observer *to,
                           bool (*meets)(const census *, const census *, size_t), const char *what)
{
    names found = {0};
    const columns *inputs = &c->schema->inputs;
    size_t v = 0;
    for (const column *in = inputs->items; in < inputs->items + inputs->count; v += in++->width) {
        bool all = true;
        for (size_t i = 0; all && i < in->width; i++)
            all = meets(c, training, v + i);
        if (all && names_add(&found, in->name))
            break;
    }
    if (found.count)
        observer_say(to, EVENT_WARNING, "in %s, %s: %s", c->name, what,
                     names_describe(&found, MOST_NAMED).text);
    names_free(&found);
}

static void warn_of_classes(const briefing *b, const observer *to)
{
    const target_coder *t = &b->state->model.targets;
    const statistics *v = b->statistics;
    names untrained = {0};
    for (const tally_entry *e = v->classes.entries; e < v->classes.entries + v->classes.count; e++)
        if (e->weight == 0 && class_label(t, e) && names_add(&untrained, class_label(t, e)))
            break;
    if (untrained.count && !b->roster) /* where the other folds' networks learn them */
        observer_say(to, EVENT_WARNING,
                     "these classes are only in validation rows, and cannot be learnt: %s",
                     names_describe(&untrained, MOST_NAMED).text);
    names_free(&untrained);
    size_t unlabelled = v->rows[ROW_UNLABELLED] - v->weightless_rows;
    if (unlabelled && b->columns->schema.targets.items->kind == COLUMN_CATEGORY)
        observer_say(to, EVENT_WARNING,
                     "%zu of the rows have no label, and are left out. If a word such as NA is a "
                     "class, add --not-missing NA",
                     unlabelled);
}

static void warn_of_held_out(const held_out *h, const census *training, const observer *to)
{
    if (!h->totals.rows)
        return;
    warn_of_inputs(&h->census, training, to, is_lost,
                   "these inputs are mostly missing or unseen in training");
    if (h->totals.new_labels)
        observer_say(to, EVENT_WARNING,
                     "%zu of the rows in %s have a label unseen in training, and count as errors",
                     (size_t)h->totals.new_labels, h->census.name);
}

void data_warn(const briefing *b, const observer *to)
{
    const census *training = &b->statistics->census;
    warn_of_columns_left_out(b, to);
    if (b->inherits_model)
        warn_of_inputs(training, training, to, is_lost, "these inputs are mostly new to the model");
    else if (training->rows > 1)
        warn_of_inputs(training, training, to, is_constant,
                       "these inputs are constant, and of no use");
    if (b->plan->lost_weight)
        observer_say(to, EVENT_WARNING,
                     "%s lacks '%s', which weighted the first model's rows, so every row counts "
                     "the same; --weight names another column",
                     training->name, b->plan->lost_weight);
    if (b->state->model.targets.task == TASK_CLASSIFICATION)
        warn_of_classes(b, to);
    warn_of_held_out(b->validation, training, to);
    warn_of_held_out(b->test, training, to);
}
