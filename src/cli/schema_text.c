/* Tells people what each column became. */
#include "cli/schema_text.h"

#include <string.h>

#include "base/sizes.h"
#include "cli/listing.h"

/* So many arrays of one shape, or columns with numbered names, are listed as one. */
enum { MANY_ARRAYS = 3, MANY_COLUMNS = 8, MOST_SHAPES = 12 };

static void list_column(listing *l, const char *name, const column *c, bool with_kind)
{
    char detail[64] = "";
    const char *kind = column_kind_names[c->kind];
    if (c->kind == COLUMN_CATEGORY)
        snprintf(detail, sizeof detail, " (%s%zu level%s)", with_kind ? "category, " : "",
                 c->levels.count, plural(c->levels.count));
    else if (c->width > 1)
        snprintf(detail, sizeof detail, " (%zu %ss)", c->width, with_kind ? kind : "column");
    else if (with_kind)
        snprintf(detail, sizeof detail, " (%s)", c->is_labels ? "labels" : kind);
    listing_add(l, name, detail);
}

static bool are_alike(const column *a, const column *b)
{
    return a->kind == b->kind && a->width == b->width && a->levels.count == b->levels.count &&
           names_are_numbered_alike(a->name, b->name);
}

/* Lists the columns of one kind, or with no `kind` all of them. */
static void list_columns(listing *l, const columns *all, const column_kind *kind)
{
    const column *end = all->items + all->count;
    for (const column *c = all->items, *next = NULL; c < end; c = next) {
        for (next = c + 1; next < end && are_alike(c, next);)
            next++;
        next = next - c < MANY_COLUMNS ? c + 1 : next;
        char name[sizeof(shown_name)];
        snprintf(name, sizeof name, "%s and %td like it", c->name, next - c - 1);
        if (!kind || c->kind == *kind)
            list_column(l, next - c > 1 ? name : c->name, c, !kind);
    }
    listing_end(l);
}

static void describe_columns(const schema *s, FILE *out)
{
    static const char *const labels[] = {[COLUMN_NUMBER] = "numbers",
                                         [COLUMN_BOOLEAN] = "booleans",
                                         [COLUMN_DATE] = "dates",
                                         [COLUMN_CATEGORY] = "categories"};
    for (column_kind kind = 0; kind < COUNT_OF(labels); kind++)
        list_columns(&(listing){.out = out, .label = labels[kind]}, &s->inputs, &kind);
    listing l = {.out = out, .label = s->targets.count == 1 ? "target" : "targets"};
    list_columns(&l, &s->targets, NULL);
}

/* An array's line is its name, and then this. */
static const char *shape_in(const char *line)
{
    const char *colon = strrchr(line, ':');
    return colon ? colon : "";
}

static size_t count_shaped(const names *lines, const char *shape)
{
    size_t count = 0;
    for (size_t i = 0; i < lines->count; i++)
        count += strcmp(shape_in(lines->items[i]), shape) == 0;
    return count;
}

static bool is_among(const char *shape, const char *const *groups, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (groups[i] && strcmp(groups[i], shape) == 0)
            return true;
    return false;
}

static void describe_arrays(const names *lines, FILE *out)
{
    const char *groups[MOST_SHAPES]; /* for each line so far: its shape, if it is for many */
    size_t shown = 0, told = 0;
    for (size_t i = 0; told < lines->count && shown < MOST_SHAPES; i++) {
        const char *line = lines->items[i], *shape = shape_in(line);
        if (is_among(shape, groups, shown))
            continue;
        size_t alike = count_shaped(lines, shape);
        groups[shown++] = alike >= MANY_ARRAYS ? shape : NULL;
        fprintf(out, "%*s%.*s", LABEL_WIDTH, "", (int)(strlen(line) - strlen(shape)), line);
        if (alike >= MANY_ARRAYS)
            fprintf(out, " and %zu more", alike - 1);
        fprintf(out, "%s\n", shape);
        told += alike >= MANY_ARRAYS ? alike : 1;
    }
    if (told < lines->count)
        fprintf(out, "%*sand %zu more arrays\n", LABEL_WIDTH, "", lines->count - told);
}

static void describe_left_out(const schema_scan *s, FILE *out)
{
    for (size_t first = 0; first < s->reasons.count; first++) {
        const char *reason = s->reasons.items[first];
        if (names_find(&s->reasons, reason) < first)
            continue;
        char label[80];
        snprintf(label, sizeof label, "left out (%s)", reason);
        listing l = {.out = out, .label = label};
        for (size_t i = first; i < s->reasons.count; i++)
            if (strcmp(s->reasons.items[i], reason) == 0)
                listing_add(&l, s->left_out.items[i], "");
        listing_end(&l);
    }
}

void schema_print(const schema_scan *s, FILE *out)
{
    describe_arrays(&s->arrays, out);
    describe_columns(&s->schema, out);
    if (s->weight)
        fprintf(out, "%*sweight: %s\n", LABEL_WIDTH, "", s->weight);
    describe_left_out(s, out);
    if (s->unit_rows)
        fprintf(out, "%*sskipped: %zu row%s of units below the header\n", LABEL_WIDTH, "",
                s->unit_rows, plural(s->unit_rows));
}
