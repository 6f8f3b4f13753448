/* Names the place of a row in the file that the user gave. */
#include <stdio.h>

#include "formats/table/table.h"
#include "store/file.h"

enum { SKIPPED_AT_ONCE = 1024 };

static bool holds(const table *t, size_t row)
{
    return row >= t->first && row - t->first < t->count;
}

static place_text describe(const table *t, size_t row)
{
    place_text p;
    if (t->lines && holds(t, row))
        snprintf(p.text, sizeof p.text, "%s, line %zu", t->path, t->lines[row - t->first]);
    else
        snprintf(p.text, sizeof p.text, "%s, row %zu (index %zu)", t->path, row + 1, row);
    return p;
}

/* Leaves `*t` on the batch that holds the row, or else at the file's end. */
static status read_as_far_as(const char *path, const table_request *request, size_t row, table **t)
{
    if (file_is_stream(path))
        return STATUS_FAILED;
    TRY(table_open(path, request, t));
    do
        TRY(table_advance(*t, SKIPPED_AT_ONCE));
    while ((*t)->count && !holds(*t, row));
    return STATUS_OK;
}

/* Lines are not kept past their batch, so they are counted again. Where that cannot be done, as in
 * a pipe, the row's number stands in. */
static place_text find_line(const table *known, const names *paths, size_t row)
{
    place_text p = describe(known, row);
    data_options options = *known->request.options;
    options.origin = NULL;
    table_request request = known->request;
    request.options = &options;
    bool is_further = true;
    for (size_t i = 0; is_further && i < paths->count; i++) {
        table *t = NULL;
        bool is_read = read_as_far_as(paths->items[i], &request, row, &t) == STATUS_OK;
        is_further = is_read && !t->count;
        if (is_further)
            row -= t->first;
        else if (is_read)
            p = describe(t, row);
        table_close(t);
    }
    return p;
}

place_text place_of_row(const table *t, size_t row)
{
    if (t->request.options->origin)
        return find_line(t, t->request.options->origin, row);
    if (!t->reader->knows_rows && !holds(t, row))
        return find_line(t, &(names){.items = (char *[]){(char *)t->path}, .count = 1}, row);
    return describe(t, row);
}

place_text table_place(const table *t, const char *column, size_t row)
{
    place_text p = place_of_row(t, t->first + row);
    size_t length = strlen(p.text);
    snprintf(p.text + length, sizeof p.text - length, ", column '%s'", column);
    return p;
}
