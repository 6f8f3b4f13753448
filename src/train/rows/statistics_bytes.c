/* Statistics as bytes. One list of their parts serves to measure, to pack and to unpack. */
#include "train/rows/statistics_bytes.h"

#include <string.h>

typedef struct {
    enum { MEASURES, PACKS, UNPACKS } mode;
    byte_buffer bytes;
    size_t at;
} packer;

static status pass_bytes(packer *p, void *bytes, size_t size)
{
    if (p->mode != MEASURES && size > p->bytes.size - p->at)
        return FAIL("the cached statistics are damaged");
    if (p->mode == PACKS && size)
        memcpy(p->bytes.bytes + p->at, bytes, size);
    if (p->mode == UNPACKS && size)
        memcpy(bytes, p->bytes.bytes + p->at, size);
    p->at += size;
    return STATUS_OK;
}

#define PASS(p, items, count) pass_bytes(p, items, (count) * sizeof *(items))

static status pass_tally(packer *p, tally *t)
{
    TRY(PASS(p, &t->count, 1));
    TRY(RESERVE(t->entries, t->capacity, t->count));
    return PASS(p, t->entries, t->count);
}

static status pass_census(packer *p, census *c)
{
    TRY(PASS(p, c->least, 2 * c->width));
    TRY(PASS(p, c->greatest, 2 * c->width));
    TRY(PASS(p, c->missing, 2 * c->width));
    TRY(PASS(p, &c->rows, 1));
    return PASS(p, &c->blank_rows, 1);
}

/* Only the targets and the weight are kept of each array of values. */
static status pass_values(packer *p, statistics *s)
{
    double *arrays[] = {
        s->moments.count, s->moments.origin, s->moments.sum,     s->moments.squares,
        s->least,         s->greatest,       s->least_validated, s->greatest_validated};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        TRY(PASS(p, arrays[i] + s->input_count, s->target_count + 1));
    return STATUS_OK;
}

static status pass_statistics(packer *p, statistics *s)
{
    TRY(PASS(p, &s->split, 1));
    TRY(PASS(p, s->rows, ROW_ROLES));
    TRY(PASS(p, &s->weightless_rows, 1));
    TRY(PASS(p, &s->fingerprint, 1));
    TRY(PASS(p, s->saw, SIGHTINGS));
    TRY(PASS(p, &s->segment_count, 1));
    if (p->mode == UNPACKS)
        TRY(statistics_allocate(s));
    TRY(PASS(p, s->segment_rows, 2 * s->segment_count));
    TRY(pass_values(p, s));
    TRY(pass_tally(p, &s->classes));
    TRY(pass_tally(p, &s->class_rows));
    return pass_census(p, &s->census);
}

status statistics_pack(const statistics *s, pool *memory, byte_buffer *packed)
{
    statistics seen = *s;
    packer p = {MEASURES, .at = 0};
    TRY(pass_statistics(&p, &seen));
    packed->size = p.at;
    TRY(ALLOCATE(memory, packed->bytes, packed->size));
    return pass_statistics(&(packer){PACKS, .bytes = *packed}, &seen);
}

status statistics_unpack(statistics *s, const row_source *source, const byte_buffer *packed)
{
    s->row_count = source->rows;
    s->target_count = source->schema->targets.width;
    TRY(census_start(&s->census, source));
    return pass_statistics(&(packer){UNPACKS, .bytes = *packed}, s);
}
