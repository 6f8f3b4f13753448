/* Reads a column of any kind as keys. */
#include "data/key_column.h"

#include <math.h>

#include "base/random.h"
#include "formats/text/letter_case.h"

/* Shorter texts may be codes that letter case tells apart. */
enum { FEWEST_LETTERS_IN_A_WORD = 3 };

status key_column_bind(key_column *k, table *t)
{
    TRY(table_find(t, k->name, &k->field));
    if (k->field == NAME_ABSENT)
        return table_refuse_absent(t, k->name, " for --split");
    TRY(table_use(t, k->field));
    if (t->fields[k->field].width > 1)
        return REFUSE("in %s, '%s' is a block of columns; --split takes a single one, as in "
                      "'%s[0]'",
                      t->path, k->name, k->name);
    return STATUS_OK;
}

/* Spellings of one category are one group, or its rows would be on both sides of the split. */
static double hash_of(span text)
{
    char room[LONGEST_LEVEL];
    text = letter_case_fold(text, FEWEST_LETTERS_IN_A_WORD, room);
    uint64_t hash = 0;
    for (size_t i = 0; i < text.length; i++)
        hash = random_at(hash, (unsigned char)text.start[i]);
    return (double)(hash >> 11);
}

status key_column_read(const key_column *k, table *t, const missing_marks *marks, double *keys)
{
    const field *f = &t->fields[k->field];
    table_numbers(t, k->field, keys, 1);
    missing_marks_apply(marks, f->type == ELEMENT_FLOAT32, keys, t->count);
    for (size_t row = 0; row < t->count; row++) {
        bool is_long = !k->is_ordered && fabs(keys[row]) >= 0x1p53; /* a double merges these */
        if (!is_long && (f->kind != FIELD_TEXT || !isnan(keys[row])))
            continue;
        span text = span_trim(table_text(t, k->field, row));
        cell_kind kind = cell_read(text, f->notation, marks, &keys[row]);
        if (!is_long && kind != CELL_WORD && kind != CELL_AMBIGUOUS)
            continue;
        if (k->is_ordered)
            return cell_refuse(table_place(t, f->name, row).text, text, f->notation,
                               "a date or a number, as --split last needs");
        keys[row] = hash_of(text);
    }
    return STATUS_OK;
}
