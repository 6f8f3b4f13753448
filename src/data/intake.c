/* Types a CSV column from all of its cells. */
#include "data/intake.h"

#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"

enum { GUESSED_FROM_ROWS = 256, DIGITS_IN_A_DOUBLE = 15 };

static bool is_used(const intake *column)
{
    return column->casting.role > ROLE_IGNORED;
}

/* Digits that a double would not give back as they were written, such as 007. */
static bool is_serial(span text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!is_digit(text.start[i]))
            return false;
    return text.length > DIGITS_IN_A_DOUBLE || (text.length > 1 && *text.start == '0');
}

/* A target like 01, 02 is read as text at first, in case it is classes that keep their spelling. */
static bool is_padded_target(const intake *column)
{
    return column->has_serials && column->casting.role == ROLE_TARGET &&
           !column->casting.is_categorical;
}

void intake_guess(intake *column, intake_source from)
{
    column->notation = from.table->fields[from.index].notation;
    size_t counts[CELL_KINDS] = {0};
    for (size_t row = 0; row < size_min(from.table->count, GUESSED_FROM_ROWS); row++) {
        span text = span_trim(table_text(from.table, from.index, row));
        counts[cell_read(text, column->notation, from.marks, &(double){0})]++;
        column->has_serials |= is_serial(text);
    }
    bool is_code =
        column->has_serials && (!is_used(column) || choice_names_identifier(column->name));
    bool is_text =
        counts[CELL_WORD] > counts[CELL_NUMBER] + counts[CELL_DATE] + counts[CELL_AMBIGUOUS];
    column->needs_levels =
        is_used(column) && (column->casting.is_named || column->casting.is_categorical);
    column->casting.is_categorical |= is_code;
    column->storage = is_text || is_padded_target(column) || column->casting.is_categorical
                          ? STORED_CODE
                          : STORED_NUMBER;
}

static status note_fault(intake *column, intake_source from, size_t row, span text, fault_kind kind)
{
    if (column->faults[kind])
        return STATUS_OK;
    bool among_dates =
        kind == FAULT_NUMBER ||
        (kind == FAULT_WORD && column->counts[CELL_DATE] > column->counts[CELL_NUMBER]);
    cell_refuse(table_place(from.table, column->name, row).text, text,
                from.table->fields[from.index].notation, among_dates ? "a date" : "a number");
    column->faults[kind] = strdup(status_message());
    return column->faults[kind] ? STATUS_OK : FAIL("out of memory");
}

/* Reads and counts a cell. */
static status classify(intake *column, intake_source from, size_t row, span text, cell_kind *kind,
                       double *value)
{
    *kind = cell_read(text, from.table->fields[from.index].notation, from.marks, value);
    column->counts[*kind]++;
    if (*kind == CELL_MISSING)
        return STATUS_OK;
    fault_kind fault = *kind == CELL_AMBIGUOUS || isinf(*value) ? FAULT_VALUE
                       : *kind == CELL_WORD                     ? FAULT_WORD
                       : *kind == CELL_DATE                     ? FAULT_DATE
                                                                : FAULT_NUMBER;
    return note_fault(column, from, row, text, fault);
}

static status add_values(intake *column, intake_source from, double *values, size_t stride)
{
    table_numbers(from.table, from.index, values, stride);
    for (size_t row = 0; row < from.table->count; row++) {
        double *value = &values[row * stride];
        if (from.marks->value_count)
            missing_marks_apply(from.marks, false, value, 1);
        if (!isnan(*value) && column->faults[FAULT_NUMBER]) {
            column->counts[CELL_NUMBER]++;
            continue;
        }
        span text = span_trim(table_text(from.table, from.index, row));
        TRY(classify(column, from, row, text, &(cell_kind){0}, value));
    }
    return STATUS_OK;
}

static status add_text(intake *column, intake_source from, size_t row, double *value)
{
    span text = span_trim(table_text(from.table, from.index, row));
    *value = NAN;
    if (cell_is_missing(text, from.table->fields[from.index].notation, from.marks))
        return STATUS_OK;
    size_t known = column->levels.texts.count, code = NAME_ABSENT;
    if (!column->levels.overflowed)
        TRY(level_set_add(&column->levels, text, &code));
    if (column->levels.overflowed && column->needs_levels && !is_padded_target(column))
        return level_set_refuse_overflow(table_place(from.table, column->name, row).text);
    if (column->storage == STORED_CODE)
        *value = (double)code;
    if (code < known) {
        column->counts[column->level_kinds[code]]++;
        return STATUS_OK;
    }
    cell_kind kind = CELL_WORD;
    TRY(classify(column, from, row, text, &kind, &(double){0}));
    if (code == known) {
        TRY(RESERVE(column->level_kinds, column->level_capacity, code + 1));
        column->level_kinds[code] = (unsigned char)kind;
    }
    return STATUS_OK;
}

status intake_add(intake *column, intake_source from, double *values, size_t stride)
{
    if (column->storage < STORED_CODE)
        return add_values(column, from, values, stride);
    for (size_t row = 0; row < from.table->count; row++)
        TRY(add_text(column, from, row, &values[row * stride]));
    return STATUS_OK;
}

static status refuse_stray(const intake *column, const char *fault)
{
    return REFUSE("%s. If the column is not numeric, add --categorical '%s' or --ignore '%s'",
                  fault, column->name, column->name);
}

static void store_as_text(intake *column)
{
    column->storage =
        column->levels.overflowed || column->storage == STORED_TEXT ? STORED_TEXT : STORED_CODE;
}

static bool is_padded_classes(const intake *column)
{
    const level_set *l = &column->levels;
    if (!is_padded_target(column) || column->storage != STORED_CODE || l->texts.count > MOST_CODES)
        return false;
    level_census census = level_set_census(l, column->notation);
    return census.numbers == l->texts.count && !census.fractions;
}

status intake_conclude(intake *column)
{
    const size_t *n = column->counts;
    bool is_dates = n[CELL_DATE] > n[CELL_NUMBER];
    bool is_values = n[CELL_NUMBER] + n[CELL_DATE] + n[CELL_AMBIGUOUS] >= n[CELL_WORD] ||
                     level_set_has_strays(&column->levels, column->notation);
    const char *stray = column->faults[FAULT_WORD]
                            ? column->faults[FAULT_WORD]
                            : column->faults[is_dates ? FAULT_NUMBER : FAULT_DATE];
    const char *fault = column->faults[FAULT_VALUE];
    if (column->casting.is_categorical || !is_values || is_padded_classes(column) ||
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

void intake_reset(intake *column)
{
    for (size_t i = 0; i < FAULT_KINDS; i++)
        free(column->faults[i]);
    names_free(&column->levels.texts);
    free(column->level_kinds);
    *column = (intake){column->name,         column->casting,     column->storage,
                       column->needs_levels, column->has_serials, .notation = column->notation};
}
