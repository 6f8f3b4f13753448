/* Chooses a table's inputs, targets and weight. */
#include "data/column_roles.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/sizes.h"
#include "store/catalog.h"

typedef struct {
    table *table;
    column_roles *chosen;
    size_t *matches; /* the fields that the last pattern found */
    size_t match_count;
    bool is_exact;
} chooser;

/* A pattern is a glob, or names the group, compound dataset or block that the field is in. */
static bool covers(const char *pattern, const field *f)
{
    span rest = span_of(f->path ? f->path : f->name);
    if (span_take(&rest, pattern + (f->path && *pattern == '/')) &&
        span_take(&rest, f->path ? "/" : "["))
        return true;
    return fnmatch(pattern, f->name, FNM_CASEFOLD) == 0 ||
           (f->path && fnmatch(pattern + (*pattern == '/'), f->path, FNM_CASEFOLD) == 0);
}

static status match(chooser *c, const char *pattern)
{
    const table *t = c->table;
    TRY(table_find(t, pattern, &c->matches[0]));
    c->match_count = c->is_exact = c->matches[0] != NAME_ABSENT;
    for (size_t i = 0; !c->is_exact && i < t->names.count; i++)
        if (covers(pattern, &t->fields[i]))
            c->matches[c->match_count++] = i;
    return STATUS_OK;
}

static status match_some(chooser *c, const char *pattern, const char *purpose)
{
    TRY(match(c, pattern));
    return c->match_count ? STATUS_OK : table_refuse_absent(c->table, pattern, purpose);
}

/* A variable plays one part, under one of its names. */
static void set_aliases_aside(chooser *c, const field *chosen)
{
    for (size_t i = 0; chosen->original && i < c->table->names.count; i++) {
        const field *f = &c->table->fields[i];
        field_role *part = &c->chosen->fields[i];
        if (f->original == chosen->original && f->alias != chosen->alias && part->role == ROLE_NONE)
            *part = (field_role){ROLE_IGNORED, .reason = "another name for a column"};
    }
}

static void cast(chooser *c, size_t index, role r, bool is_named)
{
    field_role *f = &c->chosen->fields[index];
    bool overrules_ignore = f->role == ROLE_IGNORED && is_named && r > ROLE_INPUT;
    if (f->role != ROLE_NONE && !overrules_ignore)
        return;
    f->role = r;
    f->is_named = is_named;
    f->reason = r == ROLE_IGNORED ? "ignored" : NULL;
    if (r != ROLE_IGNORED)
        c->chosen->order[c->chosen->count++] = index;
    if (r != ROLE_IGNORED || is_named)
        set_aliases_aside(c, &c->table->fields[index]);
}

static void cast_matches(chooser *c, role r)
{
    for (size_t m = 0; m < c->match_count; m++)
        cast(c, c->matches[m], r, c->is_exact);
}

static status cast_all(chooser *c, const names *patterns, role r, const char *purpose)
{
    for (size_t i = 0; i < patterns->count; i++) {
        TRY(match_some(c, patterns->items[i], purpose));
        cast_matches(c, r);
    }
    return STATUS_OK;
}

static const field *first_with(const chooser *c, role r)
{
    for (size_t i = 0; i < c->chosen->count; i++)
        if (c->chosen->fields[c->chosen->order[i]].role == r)
            return &c->table->fields[c->chosen->order[i]];
    return NULL;
}

static status refuse_no_target(const table *t)
{
    if (t->format == FORMAT_IDX ||
        (t->is_arrays && t->names.count == 1 && *t->names.items[0] == 'x'))
        return REFUSE("%s has only x, and nothing to predict; %s", t->path,
                      t->format == FORMAT_IDX ? "name its labels with --labels FILE"
                                              : "store the targets as y (IDX: add --labels FILE)");
    const field *last = &t->fields[t->names.count - 1];
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a table has at least one field
    const char *quote = strpbrk(last->name, " ()[]*?&;|<>$#\"") || last->width > 1 ? "'" : "";
    return REFUSE("%s%s: name the column to predict with --target. It has: %s\n"
                  "For example: ffnn_train %s --target %s%s%s%s",
                  t->path, t->is_arrays ? " has no dataset y" : "",
                  names_describe(&t->names, 100).text, t->path, quote, last->name, quote,
                  t->is_headerless ? " --no-header" : "");
}

static status cast_targets(chooser *c, const names *patterns, bool needs_target)
{
    TRY(cast_all(c, patterns, ROLE_TARGET, " for --target"));
    if (!patterns->count && c->table->is_arrays) {
        TRY(match(c, "y"));
        cast_matches(c, ROLE_TARGET);
    }
    if (first_with(c, ROLE_TARGET))
        return STATUS_OK;
    if (patterns->count)
        return REFUSE("every column that --target names is also named by --ignore or --weight");
    return needs_target ? refuse_no_target(c->table) : STATUS_OK;
}

static status match_weight(chooser *c, const char *name)
{
    TRY(match_some(c, name, " for --weight"));
    if (c->match_count > 1 || c->table->fields[c->matches[0]].width > 1)
        return REFUSE("in %s, --weight %s names more than one value in a row", c->table->path,
                      name);
    return STATUS_OK;
}

static status cast_weight(chooser *c, const char *name)
{
    TRY(match_weight(c, name));
    cast_matches(c, ROLE_WEIGHT);
    return STATUS_OK;
}

status column_roles_find_weight(table *t, const char *pattern, size_t *index)
{
    chooser finding = {.table = t};
    TRY(ALLOCATE(&t->memory, finding.matches, t->names.count));
    TRY(match_weight(&finding, pattern));
    *index = finding.matches[0];
    return STATUS_OK;
}

static status expand(table *t, const names *patterns, const char *purpose, names *found)
{
    chooser finding = {.table = t};
    TRY(ALLOCATE(&t->memory, finding.matches, t->names.count));
    for (size_t i = 0; i < patterns->count; i++) {
        TRY(match_some(&finding, patterns->items[i], purpose));
        for (size_t m = 0; m < finding.match_count; m++) {
            const char *name = t->fields[finding.matches[m]].name;
            if (finding.is_exact || names_find(found, name) == NAME_ABSENT)
                TRY(names_add(found, finding.is_exact ? patterns->items[i] : name));
        }
    }
    return STATUS_OK;
}

status column_roles_expand(table *t, const names *patterns, const char *purpose, names *found)
{
    names joined = {0};
    status s = table_join_names(t, patterns, &joined);
    if (s == STATUS_OK)
        s = expand(t, &joined, purpose, found);
    names_free(&joined);
    return s;
}

const char *column_roles_default_weight(const table *t, const char *only_input)
{
    size_t index = NAME_ABSENT;
    if (t->recorded.weight || !t->is_arrays || !only_input)
        return t->recorded.weight;
    span input = span_of(only_input);
    bool is_x = span_take_end(&input, "x") && (!input.length || span_take_end(&input, "/"));
    return is_x && !table_find(t, "weight", &index) && index != NAME_ABSENT ? t->fields[index].name
                                                                            : NULL;
}

/* An array x is the whole input, unless it is one column among others, such as x, y, z and t. */
static status cast_x(chooser *c, bool target_is_named)
{
    TRY(match(c, "x"));
    const field *x = c->match_count ? &c->table->fields[c->matches[0]] : NULL;
    if (!x || (target_is_named && c->is_exact && x->width == 1))
        return STATUS_OK;
    c->is_exact = false;
    cast_matches(c, ROLE_INPUT);
    const char *weight = column_roles_default_weight(c->table, "x");
    if (!first_with(c, ROLE_INPUT) || first_with(c, ROLE_WEIGHT) || !weight)
        return STATUS_OK;
    bool is_free = c->chosen->fields[names_find(&c->table->names, weight)].role == ROLE_NONE;
    return is_free ? cast_weight(c, weight) : STATUS_OK;
}

/* Every field that can be an input. One with the right rows that cannot be read is refused later,
 * as leaving it out would train on less than the user thinks. */
static void cast_the_rest(chooser *c)
{
    const field *target = first_with(c, ROLE_TARGET);
    for (size_t i = 0; i < c->table->names.count; i++) {
        const field *f = &c->table->fields[i];
        field_role *part = &c->chosen->fields[i];
        if (part->role != ROLE_NONE)
            continue;
        if (f->unsuited)
            part->reason = f->unsuited;
        else if (target && f->rows != target->rows && f->rows != ROWS_UNKNOWN)
            part->reason = "not as many rows as the target";
        else if (field_is_unnamed(f))
            part->reason = "no name, like a row index";
        else
            cast(c, i, ROLE_INPUT, false);
    }
}

static status cast_inputs(chooser *c, const data_options *options)
{
    if (options->features.count)
        return cast_all(c, &options->features, ROLE_INPUT, " for --features");
    if (c->table->is_arrays)
        TRY(cast_x(c, options->target.count > 0));
    if (first_with(c, ROLE_INPUT))
        return STATUS_OK;
    size_t before = c->chosen->count;
    cast_the_rest(c);
    if (c->chosen->count > before)
        return STATUS_OK;
    for (size_t i = 0; i < c->table->names.count; i++)
        if (c->table->fields[i].width > 1) /* so that its shape is what the refusal shows */
            cast(c, i, ROLE_INPUT, false);
    return STATUS_OK;
}

static status mark_categorical(chooser *c, const names *patterns)
{
    for (size_t i = 0; i < patterns->count; i++) {
        TRY(match_some(c, patterns->items[i], " for --categorical"));
        for (size_t m = 0; m < c->match_count; m++) {
            const field *f = &c->table->fields[c->matches[m]];
            if (f->width > 1)
                return REFUSE("in %s, '%s' is a block of %zu columns; name one for --categorical, "
                              "as in '%s[0]'",
                              c->table->path, f->name, f->width, f->name);
            c->chosen->fields[c->matches[m]].is_categorical = true;
        }
    }
    return STATUS_OK;
}

static status mark_numeric(chooser *c, const names *patterns)
{
    for (size_t i = 0; i < patterns->count; i++) {
        TRY(match_some(c, patterns->items[i], " for --numeric"));
        for (size_t m = 0; m < c->match_count; m++)
            c->chosen->fields[c->matches[m]].is_numeric = true;
    }
    return STATUS_OK;
}

/* What is given, or else what the file records. */
static status gather_options(const table *t, const data_options *given, data_options *o)
{
    const data_options *r = &t->recorded;
    bool ignores = given->features.count || given->ignore.count;
    TRY(table_join_names(t, given->target.count ? &given->target : &r->target, &o->target));
    TRY(table_join_names(t, given->features.count ? &given->features : &r->features, &o->features));
    TRY(table_join_names(t, ignores ? &given->ignore : &r->ignore, &o->ignore));
    TRY(table_join_names(t, given->numeric.count ? &given->numeric : &r->numeric, &o->numeric));
    return table_join_names(t, given->categorical.count ? &given->categorical : &r->categorical,
                            &o->categorical);
}

static status cast_fields(chooser *c, const data_options *options, const char *weight,
                          bool needs_target)
{
    TRY(mark_categorical(c, &options->categorical));
    TRY(mark_numeric(c, &options->numeric));
    TRY(cast_all(c, &options->ignore, ROLE_IGNORED, " for --ignore"));
    if (weight)
        TRY(cast_weight(c, weight));
    TRY(cast_targets(c, &options->target, needs_target));
    return cast_inputs(c, options);
}

status column_roles_choose(table *t, const data_options *given, bool needs_target, column_roles *c)
{
    *c = (column_roles){0};
    chooser making = {.table = t, .chosen = c};
    TRY(ALLOCATE(&t->memory, c->fields, t->names.count));
    TRY(ALLOCATE(&t->memory, c->order, t->names.count));
    TRY(ALLOCATE(&t->memory, making.matches, t->names.count));
    data_options options = {0};
    status s = gather_options(t, given, &options);
    if (s == STATUS_OK)
        s = cast_fields(&making, &options, given->weight ? given->weight : t->recorded.weight,
                        needs_target);
    data_options_free(&options);
    for (field_role *f = c->fields; f < c->fields + t->names.count; f++)
        if (f->role == ROLE_NONE && !f->reason)
            f->reason = "not chosen";
    return s;
}

status column_roles_list_names(const data_options *options, names *mentioned)
{
    TRY(names_add_all(mentioned, &options->target));
    TRY(names_add_all(mentioned, &options->features));
    TRY(names_add_all(mentioned, &options->ignore));
    TRY(names_add_all(mentioned, &options->categorical));
    TRY(names_add_all(mentioned, &options->numeric));
    return options->weight ? names_add(mentioned, options->weight) : STATUS_OK;
}

bool name_suggests_identifier(const char *name)
{
    static const char *const whole[] = {"id",       "uid",       "idx",        "index",
                                        "row",      "rowid",     "#",          "no.",
                                        "rownames", "rownumber", "row_number", "row number"};
    span rest = span_of(name);
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        if (span_is(rest, whole[i]))
            return true;
    if (!span_take_end(&rest, "id"))
        return false;
    unsigned char before = (unsigned char)name[rest.length - 1];
    return strchr("_ .-/", before) || (islower(before) && name[rest.length] == 'I');
}
