/* Which rows train and which validate. Stored runs rely on every hash here staying as it is. */
#include "train/rows/split.h"

#include <math.h>
#include <strings.h>

size_t split_find_input(const columns *inputs, const char *name)
{
    size_t value = 0;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; value += c++->width)
        if (c->width == 1 && strcasecmp(c->name, name) == 0)
            return value;
    return NAME_ABSENT;
}

/* Ordered rows have their folds among the latest, so that each has many before it to learn from. */
static void plan_folds(split *planned, size_t folds)
{
    double count = (double)folds;
    planned->folds = folds;
    planned->share = split_is_ordered(planned) ? fmin(0.1, 0.5 / count) : 1 / count;
    for (size_t fold = 0; fold < folds; fold++)
        planned->fold_bounds[fold] = (double)(fold + 1) / count;
}

status split_plan(split *planned, const settings *s, const row_source *source)
{
    size_t rows = source->rows, picks = (size_t)round(s->validation * (double)rows);
    if (s->validation > 0 && rows > 1)
        picks = size_clamp(picks, 1, rows - 1);
    const char *name = s->split.column;
    *planned =
        (split){.kind = s->split.kind,
                .share = s->validation,
                .validating = {random_key(s->split_seed, RANDOM_SPLIT), picks, rows},
                .bound = s->split.kind == SPLIT_LAST ? -INFINITY : s->validation,
                .input = *name ? split_find_input(&source->schema->inputs, name) : NAME_ABSENT,
                .takes_partial_targets = settings_take_partial_targets(s)};
    if (s->folds)
        plan_folds(planned, s->folds);
    if (*name && planned->share > 0 && !source->key_name && planned->input == NAME_ABSENT)
        return REFUSE("%s has no column '%s' for --split", source->name, name);
    planned->refits =
        settings_has(s, "refit") && s->validation > 0 ? s->refit : split_is_ordered(planned);
    return STATUS_OK;
}

uint64_t split_digest(const split *s)
{
    _Static_assert(sizeof *s == 80 + sizeof s->fold_bounds,
                   "a new field that is planned, and not found, belongs in `facts`");
    const uint64_t facts[] = {
        s->kind, s->validating.key, s->validating.picks, s->input, s->skips_weightless, s->folds,
        s->fold, s->refits};
    return hash_words(hash_words(0, facts, COUNT_OF(facts)), &s->share, 1);
}

/* A category counts by its text, since a new level changes the others' codes. */
uint64_t split_content(const raw_rows *rows, size_t i)
{
    enum { AT_ONCE = 64 };
    const columns *inputs = &rows->source->schema->inputs;
    const double *value = rows->inputs + i * inputs->width;
    double words[AT_ONCE];
    uint64_t hash = 0;
    size_t count = 0;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; c++)
        for (const double *end = value + c->width; value < end; value++) {
            if (c->kind == COLUMN_CATEGORY && *value >= 0)
                words[count++] = (double)(hash_text(0, c->levels.items[(size_t)*value]) >> 11);
            else
                words[count++] = isnan(*value) ? INFINITY : *value + 0.0; /* -0 is 0 */
            if (count == AT_ONCE) {
                hash = hash_words(hash, words, count);
                count = 0;
            }
        }
    return hash_words(hash, words, count);
}

double split_named_value(const split *s, const raw_rows *rows, size_t i)
{
    if (rows->keys)
        return rows->keys[i] + 0.0;
    return s->input == NAME_ABSENT
               ? (double)(rows->first + i)
               : rows->inputs[i * rows->source->schema->inputs.width + s->input] + 0.0;
}

/* A row with no group goes with its copies. */
static uint64_t identity(const split *s, const raw_rows *rows, size_t i)
{
    if (s->kind == SPLIT_RANDOM || s->kind == SPLIT_LAST)
        return rows->first + i;
    double group = s->kind == SPLIT_GROUP ? split_named_value(s, rows, i) : NAN;
    return isnan(group) ? split_content(rows, i) : hash_words(0, &group, 1);
}

double split_place(const split *s, const raw_rows *rows, size_t i)
{
    if (s->kind != SPLIT_LAST)
        return random_unit(s->validating.key, identity(s, rows, i));
    double time = split_named_value(s, rows, i);
    return isnan(time) ? INFINITY : -time;
}

bool split_has_label(const split *s, const raw_rows *rows, size_t i)
{
    size_t targets = rows->source->schema->targets.width;
    return !targets_leave_out(rows->targets + i * targets, targets, s->takes_partial_targets);
}

size_t split_fold(const split *s, const raw_rows *rows, size_t i)
{
    if (rows->source->keys_are_folds)
        return (size_t)rows->keys[i];
    double place = split_place(s, rows, i);
    size_t fold = 0;
    while (fold < s->folds && place > s->fold_bounds[fold])
        fold++;
    return fold;
}

static bool validates(const split *s, const raw_rows *rows, size_t i)
{
    size_t run = 0;
    if (s->folds) {
        size_t fold = split_fold(s, rows, i);
        return split_is_ordered(s) ? fold <= s->fold : fold == s->fold;
    }
    return s->kind == SPLIT_RANDOM ? random_chooses(&s->validating, rows->first + i, &run)
                                   : s->share > 0 && split_place(s, rows, i) <= s->bound;
}

row_role split_role(const split *s, const raw_rows *rows, size_t i)
{
    if (!split_has_label(s, rows, i) ||
        (s->skips_weightless && rows->weights && rows->weights[i] == 0))
        return ROW_UNLABELLED;
    return validates(s, rows, i) ? ROW_VALIDATES : ROW_TRAINS;
}

uint64_t split_key(const split *s, const raw_rows *rows, size_t i)
{
    return random_at(~s->validating.key, identity(s, rows, i));
}

bool split_is_ordered(const split *s)
{
    return s->kind == SPLIT_LAST;
}
