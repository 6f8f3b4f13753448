/* A look at a new run's columns before training. */
#include "run/column_review.h"

#include <string.h>
#include <strings.h>

#include "data/column_roles.h"
#include "train/rows/column_names.h"
#include "train/rows/counters.h"
#include "train/rows/groups.h"
#include "train/rows/split_choice.h"

/* Of the columns that are not inputs, this many are looked at, since each costs another glimpse. */
enum { MOST_UNUSED = 8 };

typedef struct {
    dataset *dataset;
    settings *settings;
    communicator *ranks;
    json_t *left_out;
    glimpse glimpse;
    const char *group; /* the best identifier so far */
    size_t strength;
} review;

static const columns *inputs_of(const dataset *d)
{
    return &dataset_scan(d)->schema.inputs;
}

/* The last input that varies is all there is to learn from, whatever it looks like. */
static bool may_leave_out(const review *r, const column *c)
{
    const columns *inputs = inputs_of(r->dataset);
    bool another_varies = false;
    for (size_t v = 0; v < inputs->width && !another_varies; v++) {
        const column *other = columns_holding(inputs, v);
        series_outline o = series_describe(glimpse_input(&r->glimpse, v));
        another_varies =
            other != c && o.least < o.greatest && !json_object_get(r->left_out, other->name);
    }
    return another_varies && !dataset_insists_on(r->dataset, c->name);
}

/* A preset that follows no recipe keeps a counter, unless it gives the target away. */
static status find_counters(review *r)
{
    const columns *inputs = inputs_of(r->dataset);
    size_t value = 0;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; value += c++->width) {
        counter_verdict verdict = COUNTER_NONE;
        if (c->kind == COLUMN_NUMBER && c->width == 1)
            TRY(counter_judge(&r->glimpse, value, c->name, &verdict));
        if (verdict == COUNTER_IDLE && !settings_follow_recipes(r->settings))
            continue;
        if (verdict != COUNTER_NONE && may_leave_out(r, c))
            json_object_set_new(r->left_out, c->name,
                                json_string(verdict == COUNTER_LEAKS
                                                ? "a row counter that gives the target away"
                                                : "a row counter"));
    }
    return STATUS_OK;
}

static status consider_group(review *r, const group_candidate *c, const column *input)
{
    size_t strength = 0;
    TRY(groups_judge(&r->glimpse, c, &strength));
    if (strength > r->strength &&
        (!input || dataset_insists_on(r->dataset, c->name) || may_leave_out(r, input))) {
        r->strength = strength;
        r->group = c->name;
    }
    return STATUS_OK;
}

static status consider_inputs(review *r)
{
    const columns *inputs = inputs_of(r->dataset);
    size_t value = 0;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; value += c++->width) {
        group_candidate candidate = {c->name, glimpse_input(&r->glimpse, value), GROUPS_OF_NUMBER};
        if (c->kind == COLUMN_CATEGORY)
            candidate.kind = names_find(&r->settings->reading.categorical, c->name) == NAME_ABSENT
                                 ? GROUPS_OF_CATEGORY
                                 : GROUPS_OF_CHOSEN;
        if (c->width == 1 && (c->kind == COLUMN_NUMBER || c->kind == COLUMN_CATEGORY))
            TRY(consider_group(r, &candidate, c));
    }
    return STATUS_OK;
}

/* Ignoring a column does not stop it from tying rows together. One that cannot be read, as some
 * files may lack it, is passed over. */
static status consider_unused(review *r, bool wants_dates)
{
    const schema_scan *scan = dataset_scan(r->dataset);
    for (size_t i = 0, looks = 0; i < scan->left_out.count && looks < MOST_UNUSED; i++) {
        const char *name = scan->left_out.items[i];
        bool identifies = strcmp(scan->reasons.items[i], "identifier") == 0 ||
                          name_suggests_identifier(name) || name_suggests_subject(name);
        if (!(wants_dates ? name_suggests_position(name) : identifies))
            continue;
        looks++;
        TRY(dataset_use_key(r->dataset, name, wants_dates));
        status taken = glimpse_take(&r->glimpse, dataset_source(r->dataset), r->ranks);
        if (taken == STATUS_BAD_INPUT)
            continue;
        TRY(taken);
        series keys = glimpse_keys(&r->glimpse);
        TRY(wants_dates
                ? split_consider_dates(r->settings, name, keys, false)
                : consider_group(r, &(group_candidate){name, keys, GROUPS_OF_UNUSED}, NULL));
    }
    return dataset_use_key(r->dataset, NULL, false);
}

static status find_split(review *r)
{
    TRY(consider_inputs(r));
    TRY(consider_unused(r, false));
    if (r->group)
        return split_settle(r->settings, SPLIT_GROUP, r->group, "that identifier repeats");
    return consider_unused(r, true);
}

/* No validation row is of a group that training saw, so as an input it could only mislead. */
static void leave_out_group(const review *r)
{
    const columns *inputs = inputs_of(r->dataset);
    for (const column *c = inputs->items; c < inputs->items + inputs->count; c++)
        if (strcasecmp(c->name, r->settings->split.column) == 0 && inputs->count > 1 &&
            !dataset_insists_on(r->dataset, c->name))
            json_object_set_new(r->left_out, c->name, json_string("it names the groups"));
}

static status look(review *r, bool is_fixed)
{
    const settings *s = r->settings;
    TRY(glimpse_take(&r->glimpse, dataset_source(r->dataset), r->ranks));
    if (!is_fixed)
        TRY(find_counters(r));
    if (split_is_open(s, s->validation_data.count))
        TRY(find_split(r));
    if (!is_fixed && s->split.kind == SPLIT_GROUP)
        leave_out_group(r);
    return column_review_repeat(r->dataset, r->left_out);
}

status column_review(dataset *d, settings *s, communicator *ranks, bool is_fixed, json_t *left_out)
{
    review r = {d, s, ranks, .left_out = left_out};
    status result = look(&r, is_fixed);
    glimpse_free(&r.glimpse);
    return result;
}

status column_review_repeat(dataset *d, json_t *left_out)
{
    const columns *inputs = inputs_of(d);
    for (size_t i = inputs->count; i--;) {
        const char *reason = json_string_value(json_object_get(left_out, inputs->items[i].name));
        if (reason && inputs->count > 1)
            TRY(dataset_leave_out(d, i, reason));
    }
    return STATUS_OK;
}

status column_review_bind_split(dataset *d, const settings *s)
{
    return *s->split.column ? dataset_use_key(d, s->split.column, s->split.kind == SPLIT_LAST)
                            : STATUS_OK;
}
