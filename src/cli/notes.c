/* Words the notes about rows and values that were not taken as they stood. */
#include "cli/notes.h"

#include <stdarg.h>
#include <stdio.h>

#include "cli/listing.h"

static FILE *begin_note(const command *c)
{
    if (c->notes)
        return c->notes;
    fprintf(stderr, "%s: note: ", c->name);
    return stderr;
}

void note_say(const command *c, const char *format, ...)
{
    FILE *out = begin_note(c);
    va_list values;
    va_start(values, format);
    vfprintf(out, format, values);
    va_end(values);
    fputc('\n', out);
}

void note_count(const command *c, size_t count, const char *thing, const char *what)
{
    if (count)
        note_say(c, "%zu %s%s %s", count, thing, count == 1 ? " was" : "s were", what);
}

void note_reading(const command *c, const dataset *d, size_t imputed)
{
    note_count(c, dataset_empty_count(d), "row", "empty in every cell, and skipped");
    note_count(c, dataset_unit_row_count(d), "row",
               "taken for units below the header, and skipped");
    note_values(c, dataset_unknown_count(d), imputed);
}

void note_values(const command *c, size_t unknown, size_t imputed)
{
    note_count(c, unknown, "value", "a category unseen in training, and encoded as unknown");
    note_count(c, imputed, "value",
               "missing or out of range where training had none such, and imputed");
}

static void print_outside(FILE *out, const range_watch *w, size_t value)
{
    const featuriser *f = &w->model->features;
    const column *c = w->model->schema.inputs.items;
    size_t index = value;
    for (; index >= c->width; c++)
        index -= c->width;
    fputs(c->name, out);
    if (c->width > 1)
        fprintf(out, "[%zu]", index);
    fprintf(out, " in %zu row%s", w->counts[value], plural(w->counts[value]));
    if (c->kind != COLUMN_DATE)
        fprintf(out, " (trained on %.6g to %.6g)", f->least[value], f->greatest[value]);
}

void note_ranges(const command *c, const range_watch *w)
{
    enum { MOST_NAMED = 8 };
    if (!w->model->features.has_ranges)
        note_say(c, "this model is from ffnn 0.1.0, which kept no range of its inputs, so "
                    "rows far outside it go unnoticed");
    if (w->rows == 0)
        return;
    FILE *out = begin_note(c);
    fprintf(out, "%zu %s far outside the training range, where the model only guesses", w->rows,
            w->rows == 1 ? "row was" : "rows were");
    size_t found = 0;
    for (size_t value = 0; value < w->model->features.value_count; value++)
        if (w->counts[value] && found++ < MOST_NAMED) {
            fputs(found == 1 ? ": " : ", ", out);
            print_outside(out, w, value);
        }
    if (found > MOST_NAMED)
        fprintf(out, " and %zu more inputs", found - MOST_NAMED);
    fputc('\n', out);
}

void note_error_bars(const command *c, const model *m)
{
    if (m->bars.exist && !m->bars.are_scaled)
        note_say(c, "the error bars were not scaled on held-out rows, and may be far too "
                    "narrow: train to the end, with validation rows");
}
