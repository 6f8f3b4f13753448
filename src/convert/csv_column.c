/* Types a CSV column from all of its cells. */
#include "convert/csv_column.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "formats/text/column_kind.h"

enum { GUESSED_FROM_ROWS = 256, DIGITS_IN_A_DOUBLE = 15, SECONDS_IN_A_DAY = 86400 };

span batch_field_text(void *context, size_t row)
{
    const batch_field *from = context;
    return from->index == NAME_ABSENT ? span_of("") : table_text(from->table, from->index, row);
}

static bool is_used(const csv_column *column)
{
    return column->use.role > ROLE_IGNORED;
}

/* Digits that a double would not give back as they were written, such as 007. */
static bool is_serial(span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!is_digit(text.start[i]))
            return false;
    return text.length > DIGITS_IN_A_DOUBLE || cell_is_padded(text);
}

/* A target or a weight that is mostly numbers is taken for a quantity. */
static bool may_hold_codes(const csv_column *column)
{
    return column->use.role <= ROLE_INPUT && !column->use.is_numeric && !column->is_not_codes;
}

static void count_code(csv_column *column, span text, cell_kind kind)
{
    column->padded += kind == CELL_NUMBER && cell_is_padded(text);
    column->codes += kind == CELL_WORD && level_is_code(text, column->notation);
    column->ratios += kind == CELL_WORD && memchr(text.start, ':', text.length);
    column->seasons += kind == CELL_WORD && date_is_season(text);
}

/* Only a column's different texts can show that it is codes, so these cells have them kept. */
static bool suggests_codes(const csv_column *column)
{
    return (column->seasons && !column->is_not_codes) ||
           (may_hold_codes(column) && (column->padded || column->codes >= FEWEST_CODES));
}

static bool holds_seasons(const csv_column *column)
{
    const names *texts = &column->levels.texts;
    bool all_are = column->seasons > 0;
    for (size_t i = 0; all_are && i < texts->count; i++)
        all_are = date_is_season(span_of(texts->items[i]));
    return all_are;
}

static bool holds_codes(const csv_column *column, column_kind kind)
{
    if (kind == COLUMN_DATE)
        return holds_seasons(column);
    return kind == COLUMN_NUMBER && may_hold_codes(column) &&
           (level_set_is_padded(&column->levels, column->notation) ||
            level_kinds_are_codes(level_set_kinds(&column->levels, column->notation)));
}

/* A target like 01, 02 is read as text at first, in case it is classes that keep their spelling. */
static bool is_padded_target(const csv_column *column)
{
    return column->has_serials && column->use.role == ROLE_TARGET && !column->use.is_categorical;
}

void csv_column_guess(csv_column *column, batch_field from)
{
    column->notation = from.table->fields[from.index].notation;
    size_t counts[CELL_KINDS] = {0};
    for (size_t row = 0; row < size_min(from.table->count, GUESSED_FROM_ROWS); row++) {
        span text = span_trim(table_text(from.table, from.index, row));
        cell_kind kind = cell_read(text, column->notation, from.marks, &(double){0});
        counts[kind]++;
        count_code(column, text, kind);
        column->has_serials |= is_serial(text) && !column->use.is_numeric;
    }
    bool is_code =
        column->has_serials && (!is_used(column) || name_suggests_identifier(column->name));
    bool is_text = column_judge(counts).kind == COLUMN_CATEGORY || suggests_codes(column);
    column->needs_levels = is_used(column) && (column->use.is_named || column->use.is_categorical);
    column->use.is_categorical |= is_code;
    column->storage = is_text || is_padded_target(column) || column->use.is_categorical
                          ? STORED_CODE
                          : STORED_NUMBER;
}

static status note_fault(csv_column *column, batch_field from, size_t row, span text,
                         fault_kind kind)
{
    if (column->faults[kind])
        return STATUS_OK;
    bool among_dates =
        kind == FAULT_NUMBER ||
        (kind == FAULT_WORD && column->counts[CELL_DATE] > column->counts[CELL_NUMBER]);
    place_text place = table_place(from.table, column->name, row);
    if (kind == FAULT_CLOCK)
        (void)REFUSE("%s: '%.*s' could be hours and minutes, or minutes and seconds; write the "
                     "column as H:MM:SS, or add --categorical '%s' if these are no times",
                     place.text, SPAN_SHOWN(text), column->name);
    else
        cell_refuse(place.text, text, from.table->fields[from.index].notation,
                    among_dates ? "a date" : "a number");
    column->faults[kind] = strdup(status_message());
    return column->faults[kind] ? STATUS_OK : FAIL("out of memory");
}

static status count_clock(csv_column *column, batch_field from, size_t row, span text, double value)
{
    if (!date_is_short_clock(text)) {
        column->longest_other = fmax(column->longest_other, value);
        return STATUS_OK;
    }
    column->short_clocks++;
    column->longest_short_clock = fmax(column->longest_short_clock, value);
    return note_fault(column, from, row, text, FAULT_CLOCK);
}

/* An input that is all like 59:30 is learnt equally well in either unit. But beside 1:02:10 it
 * would come out the longer, and a target must be in the right unit. */
static bool clocks_are_in_doubt(const csv_column *column)
{
    if (column->storage != STORED_NUMBER)
        return false;
    if (column->short_clocks < column->counts[CELL_NUMBER])
        return column->longest_short_clock > column->longest_other;
    return column->use.role == ROLE_TARGET && column->longest_short_clock > SECONDS_IN_A_DAY;
}

/* 70:30 could be a duration, but not beside 30:70. */
static bool holds_ratios(const csv_column *column)
{
    return column->ratios && column->longest_short_clock > SECONDS_IN_A_DAY;
}

/* Reads and counts a cell. */
static status classify(csv_column *column, batch_field from, size_t row, span text, cell_kind *kind,
                       double *value)
{
    *kind = cell_read(text, from.table->fields[from.index].notation, from.marks, value);
    column->counts[*kind]++;
    count_code(column, text, *kind);
    if (*kind == CELL_MISSING)
        return STATUS_OK;
    if (*kind == CELL_NUMBER)
        TRY(count_clock(column, from, row, text, *value));
    fault_kind fault = *kind == CELL_AMBIGUOUS || isinf(*value) ? FAULT_VALUE
                       : *kind == CELL_WORD                     ? FAULT_WORD
                       : *kind == CELL_DATE                     ? FAULT_DATE
                                                                : FAULT_NUMBER;
    return note_fault(column, from, row, text, fault);
}

static status add_values(csv_column *column, batch_field from, double *values, size_t stride)
{
    table_numbers(from.table, from.index, values, stride);
    for (size_t row = 0; row < from.table->count; row++) {
        double *value = &values[row * stride];
        if (from.marks->value_count)
            missing_marks_apply(from.marks, false, value, 1);
        bool is_plain = !isnan(*value);
        column->counts[CELL_NUMBER] += is_plain;
        if (is_plain && column->faults[FAULT_NUMBER])
            continue;
        span text = span_trim(table_text(from.table, from.index, row));
        TRY(is_plain ? note_fault(column, from, row, text, FAULT_NUMBER)
                     : classify(column, from, row, text, &(cell_kind){0}, value));
    }
    return STATUS_OK;
}

static status add_text(csv_column *column, batch_field from, size_t row, double *value)
{
    span text = span_trim(table_text(from.table, from.index, row));
    *value = NAN;
    if (cell_is_missing(text, from.table->fields[from.index].notation, from.marks))
        return STATUS_OK;
    size_t known = column->levels.texts.count, code = NAME_ABSENT;
    if (!column->levels.overflowed)
        TRY(level_set_add(&column->levels, text, &code));
    if (column->levels.overflowed && column->needs_levels && !is_padded_target(column) &&
        (column->use.is_categorical || !column->padded))
        return level_set_refuse_overflow(table_place(from.table, column->name, row).text);
    if (column->storage == STORED_CODE)
        *value = (double)code;
    if (code < known) {
        column->counts[column->kind_of_level[code]]++;
        return STATUS_OK;
    }
    cell_kind kind = CELL_WORD;
    TRY(classify(column, from, row, text, &kind, &(double){0}));
    if (code == known) {
        TRY(RESERVE(column->kind_of_level, column->level_capacity, code + 1));
        column->kind_of_level[code] = (unsigned char)kind;
    }
    return STATUS_OK;
}

status csv_column_add(csv_column *column, batch_field from, double *values, size_t stride)
{
    if (!storage_has_text(column->storage))
        return add_values(column, from, values, stride);
    for (size_t row = 0; row < from.table->count; row++)
        TRY(add_text(column, from, row, &values[row * stride]));
    return STATUS_OK;
}

/* A column with levels tallies only its different texts, which two parts may share. But of those
 * tallies it asks only whether they are 0. */
status csv_column_absorb(csv_column *column, const csv_column *other)
{
    for (size_t kind = 0; kind < CELL_KINDS; kind++)
        column->counts[kind] += other->counts[kind];
    column->padded += other->padded;
    column->codes += other->codes;
    column->seasons += other->seasons;
    column->ratios += other->ratios;
    column->short_clocks += other->short_clocks;
    column->longest_short_clock = fmax(column->longest_short_clock, other->longest_short_clock);
    column->longest_other = fmax(column->longest_other, other->longest_other);
    for (size_t kind = 0; kind < FAULT_KINDS; kind++)
        if (other->faults[kind] && !column->faults[kind] && !(column->faults[kind] = strdup("")))
            return FAIL("out of memory");
    return STATUS_OK;
}

static status refuse_stray(const csv_column *column, const char *fault)
{
    return REFUSE("%s. If the column is not numeric, add --categorical '%s' or --ignore '%s'",
                  fault, column->name, column->name);
}

static void store_as_text(csv_column *column)
{
    column->storage =
        column->levels.overflowed || column->storage == STORED_TEXT ? STORED_TEXT : STORED_CODE;
}

static bool is_padded_classes(const csv_column *column)
{
    const level_set *l = &column->levels;
    if (!is_padded_target(column) || column->storage != STORED_CODE ||
        l->texts.count > MOST_NUMBER_CODES)
        return false;
    level_kinds kinds = level_set_kinds(l, column->notation);
    return kinds.numbers == l->texts.count && !kinds.fractions;
}

status csv_column_conclude(csv_column *column)
{
    column_kind kind = column_judge(column->counts).kind;
    bool is_dates = kind == COLUMN_DATE;
    bool has_text = storage_has_text(column->storage);
    bool is_codes = has_text ? holds_codes(column, kind) : suggests_codes(column);
    column->is_not_codes |= has_text && !is_codes;
    bool is_values =
        column->use.is_numeric ||
        (kind == COLUMN_CATEGORY ? level_set_has_strays(&column->levels, column->notation)
                                 : !is_codes && !holds_ratios(column));
    const char *stray = column->faults[FAULT_WORD]
                            ? column->faults[FAULT_WORD]
                            : column->faults[is_dates ? FAULT_NUMBER : FAULT_DATE];
    const char *fault = column->faults[FAULT_VALUE];
    if (!fault && clocks_are_in_doubt(column))
        fault = column->faults[FAULT_CLOCK];
    if (column->use.is_categorical || !is_values || is_padded_classes(column) ||
        (!is_used(column) && (stray || fault)))
        store_as_text(column);
    else if (fault)
        return REFUSE("%s", fault);
    else if (stray)
        return refuse_stray(column, stray);
    else
        column->storage = is_dates ? STORED_DATE : STORED_NUMBER;
    return STATUS_OK;
}

void csv_column_reset(csv_column *column)
{
    for (size_t i = 0; i < FAULT_KINDS; i++)
        free(column->faults[i]);
    names_free(&column->levels.texts);
    free(column->kind_of_level);
    *column = (csv_column){column->name,
                           column->use,
                           column->storage,
                           column->needs_levels,
                           column->has_serials,
                           column->is_not_codes,
                           .notation = column->notation};
}
