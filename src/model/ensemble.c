/* A model of several networks. */
#include "model/ensemble.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool shares_are_valid(const model *members, const double *shares, const double *noise_shares,
                             size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        double noise = noise_shares ? noise_shares[i] : 0;
        if (!(shares[i] >= 0) || !(noise >= 0) || (noise > 0 && !model_learns_noise(&members[i])))
            return false;
        total += shares[i];
    }
    return fabs(total - 1) < 1e-6;
}

static bool can_join(const model *a, const model *b)
{
    const names *labels = &a->targets.labels;
    bool can = !b->member_count && schema_fits(&a->schema, &b->schema) &&
               a->targets.task == b->targets.task && labels->count == b->targets.labels.count;
    for (size_t i = 0; can && i < labels->count; i++)
        can = strcmp(labels->items[i], b->targets.labels.items[i]) == 0;
    return can;
}

static status allocate_members(model *whole, size_t count)
{
    whole->member_count = count;
    TRY(ALLOCATE(&whole->memory, whole->members, count));
    TRY(ALLOCATE(&whole->memory, whole->shares, count));
    return ALLOCATE(&whole->memory, whole->noise_shares, count);
}

static status allocate_ranges(model *whole)
{
    featuriser *f = &whole->features;
    TRY(ALLOCATE(&whole->memory, f->has_missing, whole->schema.inputs.width));
    TRY(ALLOCATE(&whole->memory, f->least, whole->schema.inputs.width));
    return ALLOCATE(&whole->memory, f->greatest, whole->schema.inputs.width);
}

static void span_ranges(featuriser *all, featuriser *one, bool is_first)
{
    for (size_t v = 0; v < all->value_count; v++) {
        all->has_missing[v] = fmax(all->has_missing[v], one->has_missing[v]);
        all->least[v] = is_first ? one->least[v] : fmin(all->least[v], one->least[v]);
        all->greatest[v] = is_first ? one->greatest[v] : fmax(all->greatest[v], one->greatest[v]);
    }
    all->has_ranges &= one->has_ranges;
    one->may_be_missing = all->has_missing;
}

/* Sets all that the whole knows from its members, once its ranges are allocated. */
static void take_views(model *whole)
{
    size_t largest = 0;
    for (size_t i = 0; i < whole->member_count; i++)
        largest = whole->shares[i] > whole->shares[largest] ? i : largest;
    const model *lead = &whole->members[largest];
    const featuriser own = whole->features;
    whole->features = lead->features;
    whole->features.has_missing = own.has_missing;
    whole->features.least = own.least;
    whole->features.greatest = own.greatest;
    whole->targets = lead->targets;
    whole->objective = lead->objective;
    whole->weighs_targets = lead->weighs_targets;
    for (size_t i = 0; i < whole->member_count; i++) {
        span_ranges(&whole->features, &whole->members[i].features, i == 0);
        whole->targets.may_be_partial |= whole->members[i].targets.may_be_partial;
    }
}

static status copy_columns(model *whole, const model *from)
{
    TRY(schema_copy(&whole->schema, &from->schema));
    TRY(names_add_all(&whole->targets.labels, &from->targets.labels));
    whole->targets.task = from->targets.task;
    return from->weight_name
               ? pool_format(&whole->memory, &whole->weight_name, "%s", from->weight_name)
               : STATUS_OK;
}

status ensemble_make(model *whole, model *members, const double *shares, const double *noise_shares,
                     size_t count)
{
    if (count > MOST_MEMBERS || !shares_are_valid(members, shares, noise_shares, count))
        return FAIL("the shares of the %zu networks do not make a model", count);
    for (size_t i = 0; i < count; i++)
        if (!can_join(&members[0], &members[i]))
            return FAIL("network %zu has other columns or labels than the first", i + 1);
    TRY(copy_columns(whole, &members[0]));
    TRY(allocate_members(whole, count));
    TRY(allocate_ranges(whole));
    for (size_t i = 0; i < count; i++) {
        whole->members[i] = members[i];
        members[i] = (model){0};
        whole->members[i].bars = (error_bars){0};
        model_borrow_columns(&whole->members[i], whole);
        whole->shares[i] = shares[i];
        whole->noise_shares[i] = noise_shares ? noise_shares[i] : 0;
    }
    take_views(whole);
    return STATUS_OK;
}

status ensemble_exchange(model *whole, archive *a)
{
    size_t count = whole->member_count;
    bool reading = !archive_is_writing(a);
    if (reading)
        TRY(allocate_members(whole, count));
    TRY(archive_doubles(a, "/shares", whole->shares, count));
    TRY(archive_doubles(a, "/noise_shares", whole->noise_shares, count));
    for (size_t i = 0; i < count; i++) {
        char group[32];
        snprintf(group, sizeof group, "/members/%zu", i);
        TRY(model_exchange_within(&whole->members[i], a, group, whole));
    }
    if (!reading)
        return STATUS_OK;
    if (!shares_are_valid(whole->members, whole->shares, whole->noise_shares, count))
        return archive_damaged(a, "its networks' shares are impossible");
    TRY(allocate_ranges(whole));
    take_views(whole);
    return STATUS_OK;
}
