/* Tells people what each column became. */
#include "cli/schema_text.h"

#include <string.h>

#include "base/sizes.h"
#include "cli/listing.h"

enum { MOST_ARRAYS = 12 };

static void list_column(listing *l, const column *c, bool with_kind)
{
    char detail[64] = "";
    const char *kind = column_kind_names[c->kind];
    if (c->kind == COLUMN_CATEGORY)
        snprintf(detail, sizeof detail, " (%s%zu level%s)", with_kind ? "category, " : "",
                 c->levels.count, c->levels.count == 1 ? "" : "s");
    else if (c->width > 1)
        snprintf(detail, sizeof detail, " (%zu %ss)", c->width, with_kind ? kind : "column");
    else if (with_kind)
        snprintf(detail, sizeof detail, " (%s)", c->is_labels ? "labels" : kind);
    listing_add(l, c->name, detail);
}

static void describe_columns(const schema *s, FILE *out)
{
    static const char *const labels[] = {[COLUMN_NUMBER] = "numbers",
                                         [COLUMN_BOOLEAN] = "booleans",
                                         [COLUMN_DATE] = "dates",
                                         [COLUMN_CATEGORY] = "categories"};
    for (column_kind kind = 0; kind < COUNT_OF(labels); kind++) {
        listing l = {.out = out, .label = labels[kind]};
        for (size_t c = 0; c < s->inputs.count; c++)
            if (s->inputs.items[c].kind == kind)
                list_column(&l, &s->inputs.items[c], false);
        listing_end(&l);
    }
    listing l = {.out = out, .label = s->targets.count == 1 ? "target" : "targets"};
    for (size_t c = 0; c < s->targets.count; c++)
        list_column(&l, &s->targets.items[c], true);
    listing_end(&l);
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
    for (size_t i = 0; i < size_min(s->arrays.count, MOST_ARRAYS); i++)
        fprintf(out, "%*s%s\n", LISTING_INDENT, "", s->arrays.items[i]);
    if (s->arrays.count > MOST_ARRAYS)
        fprintf(out, "%*sand %zu more arrays\n", LISTING_INDENT, "", s->arrays.count - MOST_ARRAYS);
    describe_columns(&s->schema, out);
    if (s->weight)
        fprintf(out, "%*sweight: %s\n", LISTING_INDENT, "", s->weight);
    describe_left_out(s, out);
    if (s->unit_rows)
        fprintf(out, "%*sskipped: %zu row%s of units below the header\n", LISTING_INDENT, "",
                s->unit_rows, s->unit_rows == 1 ? "" : "s");
}
