/* What can be said of raw rows from any source. */
#include "data/row_source.h"

#include <stdio.h>

#include "base/random.h"

place_text row_source_number(const char *name, size_t row)
{
    place_text p;
    snprintf(p.text, sizeof p.text, "%s, data row %zu", name, row + 1);
    return p;
}

place_text raw_rows_number(const raw_rows *rows, size_t i)
{
    return row_source_number(rows->source->name, rows->first + i);
}

status raw_rows_blame(const raw_rows *rows, size_t i, status refusal)
{
    if (refusal == STATUS_OK)
        return STATUS_OK;
    char cause[STATUS_MESSAGE_SIZE];
    snprintf(cause, sizeof cause, "%s", status_message());
    return FAIL_AS(refusal, "%s: %s", rows->source->place(rows, i).text, cause);
}

place_text row_source_place(row_source *s, size_t row)
{
    raw_rows rows;
    s->seek(s, row);
    return s->read(s, 1, &rows) || !rows.count ? row_source_number(s->name, row)
                                               : s->place(&rows, 0);
}

uint64_t raw_rows_fingerprint(const raw_rows *rows, size_t i)
{
    size_t inputs = rows->source->schema->inputs.width,
           targets = rows->source->schema->targets.width;
    uint64_t hash = hash_words(rows->first + i, rows->inputs + i * inputs, inputs);
    hash = hash_words(hash, rows->targets + i * targets, targets);
    return rows->weights ? hash_words(hash, rows->weights + i, 1) : hash;
}
