/* Words the notes about rows and values that were not taken as they stood. */
#include "cli/notes.h"

#include <stdio.h>

void note_count(const command *c, size_t count, const char *thing, const char *what)
{
    if (count)
        fprintf(stderr, "%s: note: %zu %s%s %s\n", c->name, count, thing,
                count == 1 ? " was" : "s were", what);
}

void note_reading(const command *c, const dataset *d, size_t imputed)
{
    note_count(c, dataset_empty_count(d), "row", "empty in every cell, and skipped");
    note_count(c, dataset_unknown_count(d), "value",
               "a category unseen in training, and encoded as unknown");
    note_count(c, imputed, "value",
               "missing or out of range where training had none such, and imputed");
}
