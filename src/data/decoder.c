/* Reads each field as the kind of column that is wanted, whatever the file makes it look like. */
#include "data/decoder.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "formats/text/letter_case.h"

/* One field's share of the batch. */
typedef struct {
    decoder *decoder;
    table *table;
    const field *field;
    const column *column;
    field_link link;
    double *values; /* with rows `stride` apart */
    size_t stride;
} part;

static span text_at(const part *p, size_t row)
{
    return span_trim(table_text(p->table, p->link.field, row));
}

static status refuse_cell(const part *p, size_t row, const char *expected)
{
    place_text place = table_place(p->table, p->field->name, row);
    return cell_refuse(place.text, text_at(p, row), p->field->notation, expected);
}

/* So that 1, 01 and 1.0 find the same level, as do two spellings of a date, and Oslo and OSLO.
 * Past 2^53, different numbers share a double. */
static span spell_loosely(span text, notation n, size_t fewest_letters, char room[LONGEST_LEVEL])
{
    double value = number_read_plain(text, notation_decimal(n));
    if (isnan(value) && cell_read(text, n, &(missing_marks){0}, &value) != CELL_DATE)
        value = date_read_clock(text);
    if (!(fabs(value) < 0x1p53))
        return letter_case_fold(text, fewest_letters, room);
    return (span){room, (size_t)(number_write_exactly(room, value + 0.0, false) - room)};
}

static status find_loosely(const part *p, span text, size_t *code)
{
    const names *levels = &p->column->levels;
    loose_levels *loose = &p->decoder->loose[p->link.column];
    char room[LONGEST_LEVEL];
    if (p->table->request.options->rules != READ_AS_TODAY)
        loose->fewest_letters = SIZE_MAX;
    else if (!loose->spelled.count)
        TRY(letter_case_find_rule(levels, &loose->fewest_letters));
    while (loose->spelled.count < levels->count) {
        span level = spell_loosely(span_of(levels->items[loose->spelled.count]), (notation){0},
                                   loose->fewest_letters, room);
        TRY(names_add_bytes(&loose->spelled, level.start, level.length));
    }
    text = spell_loosely(text, p->field->notation, loose->fewest_letters, room);
    *code = names_find_bytes(&loose->spelled, text.start, text.length);
    return STATUS_OK;
}

static status note_unknown(const part *p, size_t row)
{
    p->decoder->unknown_count++;
    if (!p->decoder->refuses_unknown)
        return STATUS_OK;
    span text = text_at(p, row);
    return REFUSE("%s: the label '%.*s' is none of those in training, which are: %s",
                  table_place(p->table, p->field->name, row).text, SPAN_SHOWN(text),
                  names_describe(&p->column->levels, 20).text);
}

static status decode_category(const part *p, size_t row, double *value)
{
    span text = text_at(p, row);
    *value = NAN;
    if (cell_is_missing(text, p->field->notation, p->decoder->marks))
        return STATUS_OK;
    size_t code = names_find_bytes(&p->column->levels, text.start, text.length);
    if (code == NAME_ABSENT)
        TRY(find_loosely(p, text, &code));
    *value = code == NAME_ABSENT ? CATEGORY_UNKNOWN : (double)code;
    return code == NAME_ABSENT ? note_unknown(p, row) : STATUS_OK;
}

/* A third answer to a yes-or-no question is an unknown category, and reads as missing. */
static status decode_boolean(const part *p, size_t row, double *value)
{
    span text = text_at(p, row);
    if (cell_read(text, p->field->notation, p->decoder->marks, value) == CELL_MISSING)
        return STATUS_OK;
    if (*value != 0 && *value != 1)
        *value = cell_read_boolean(text);
    if (!isnan(*value))
        return STATUS_OK;
    *value = p->decoder->marks_unknown ? CATEGORY_UNKNOWN : NAN;
    return note_unknown(p, row);
}

static status decode_number(const part *p, size_t row, double *value)
{
    span text = text_at(p, row);
    cell_kind kind = cell_read(text, p->field->notation, p->decoder->marks, value);
    if (kind == CELL_MISSING || (kind == CELL_NUMBER && isfinite(*value)))
        return STATUS_OK;
    *value = cell_read_boolean(text);
    return isnan(*value) ? refuse_cell(p, row, "a number") : STATUS_OK;
}

static status decode_date(const part *p, size_t row, double *value)
{
    cell_kind kind = cell_read(text_at(p, row), p->field->notation, p->decoder->marks, value);
    return kind == CELL_MISSING || kind == CELL_DATE ? STATUS_OK : refuse_cell(p, row, "a date");
}

/* By its bits, so that the loop vectorises and no turn waits for the last: only an infinity leaves
 * zero, from which taking one sets the top bit. */
static bool has_infinity(const double *values, size_t count)
{
    const uint64_t sign = 1ULL << 63, infinity = 0x7ffULL << 52;
    uint64_t found = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        found |= ((bits & ~sign) ^ infinity) - 1;
    }
    return found & sign;
}

static status refuse_infinity(const part *p, size_t row)
{
    const double *values = p->values + row * p->stride;
    size_t i = 0;
    while (!isinf(values[i]))
        i++;
    char name[OPTION_TEXT_SIZE];
    snprintf(name, sizeof name, p->field->width > 1 ? "%s[%zu]" : "%s", p->field->name, i);
    return cell_refuse(table_place(p->table, name, row).text,
                       span_of(values[i] < 0 ? "-inf" : "inf"), (notation){0}, "finite");
}

static status decode_stored(const part *p)
{
    const field *f = p->field;
    table_numbers(p->table, p->link.field, p->values, p->stride);
    bool may_be_marked = p->decoder->marks->value_count && f->kind != FIELD_DATES;
    for (size_t row = 0; may_be_marked && row < p->table->count; row++)
        missing_marks_apply(p->decoder->marks, f->type == ELEMENT_FLOAT32,
                            p->values + row * p->stride, f->width);
    bool is_finite =
        element_is_integer(f->type) ||
        (p->stride == f->width && !has_infinity(p->values, p->table->count * f->width));
    for (size_t row = 0; !is_finite && row < p->table->count; row++) {
        const double *values = p->values + row * p->stride;
        if (f->width == 1 ? isinf(*values) : has_infinity(values, f->width))
            return refuse_infinity(p, row);
    }
    return STATUS_OK;
}

/* Whether the field's numbers are the column's raw values, wherever it has numbers. */
static bool is_stored_as_wanted(const field *f, column_kind kind)
{
    if (kind == COLUMN_BOOLEAN)
        return f->kind == FIELD_BOOLEANS || f->width > 1;
    if (kind == COLUMN_DATE)
        return f->kind == FIELD_DATES;
    return kind == COLUMN_NUMBER && f->kind != FIELD_DATES;
}

static status decode_part(const part *p)
{
    static status (*const decoders[])(const part *, size_t,
                                      double *) = {[COLUMN_NUMBER] = decode_number,
                                                   [COLUMN_BOOLEAN] = decode_boolean,
                                                   [COLUMN_DATE] = decode_date,
                                                   [COLUMN_CATEGORY] = decode_category};
    bool is_stored = is_stored_as_wanted(p->field, p->column->kind);
    if (is_stored)
        TRY(decode_stored(p));
    if (is_stored && p->field->kind != FIELD_TEXT)
        return STATUS_OK;
    for (size_t row = 0; row < p->table->count; row++)
        if (!is_stored || isnan(p->values[row * p->stride]))
            TRY(decoders[p->column->kind](p, row, &p->values[row * p->stride]));
    return STATUS_OK;
}

status decoder_run(decoder *d, table *t, const binding *b, double *rows)
{
    if (!d->loose && !(d->loose = calloc(b->wanted->count + 1, sizeof *d->loose)))
        return FAIL("out of memory");
    d->column_count = b->wanted->count;
    for (const field_link *l = b->links; l < b->links + b->count; l++)
        TRY(decode_part(&(part){d, t, &t->fields[l->field], &b->wanted->items[l->column], *l,
                                rows + l->offset, b->wanted->width}));
    return STATUS_OK;
}

void decoder_free(decoder *d)
{
    for (size_t c = 0; c < d->column_count; c++)
        names_free(&d->loose[c].spelled);
    free(d->loose);
}
