/* Gathers, judges and sorts a column's different texts. */
#include "formats/text/levels.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/sizes.h"

enum { FEWEST_TO_JUDGE = 20 }; /* in fewer cells, even a category may not repeat */

status level_set_add(level_set *set, span text, size_t *code)
{
    set->present++;
    *code = names_find_bytes(&set->texts, text.start, text.length);
    if (*code != NAME_ABSENT)
        return STATUS_OK;
    set->overflowed |= set->texts.count == MOST_LEVELS || text.length > LONGEST_LEVEL;
    if (set->overflowed)
        return STATUS_OK;
    *code = set->texts.count;
    return names_add_bytes(&set->texts, text.start, text.length);
}

status level_set_refuse_overflow(const char *place)
{
    return REFUSE("%s: past the limit of %d categories of up to %d bytes each; group its values, "
                  "or leave the column out",
                  place, MOST_LEVELS, LONGEST_LEVEL);
}

bool level_set_is_varied(const level_set *set)
{
    return set->overflowed ||
           (set->texts.count >= FEWEST_TO_JUDGE && 2 * set->texts.count > set->present);
}

/* A number and then one word, as in "5 kg" or "12.5m/s". */
static bool has_unit(span text, notation n)
{
    span number = text;
    while (number.length && !is_digit(number.start[number.length - 1]))
        number.length--;
    span unit = span_trim((span){text.start + number.length, text.length - number.length});
    return unit.length && !memchr(unit.start, ' ', unit.length) &&
           !isnan(number_read(number, notation_decimal(n)));
}

bool level_is_code(span text, notation n)
{
    bool digit = false, small = false, capital = false, space = false;
    for (const char *c = text.start; c < text.start + text.length; c++) {
        digit |= is_digit(*c);
        small |= *c >= 'a' && *c <= 'z';
        capital |= *c >= 'A' && *c <= 'Z';
        space |= *c == ' ';
    }
    return digit && (small ? !space : capital) && !has_unit(text, n);
}

level_kinds level_set_kinds(const level_set *set, notation n)
{
    level_kinds kinds = {0};
    for (size_t i = 0; i < set->texts.count; i++) {
        span text = span_of(set->texts.items[i]);
        double value = 0;
        cell_kind kind = cell_read(text, n, &(missing_marks){0}, &value);
        bool is_clock = kind == CELL_NUMBER && memchr(text.start, ':', text.length);
        bool is_number = is_clock || !isnan(number_read(text, notation_decimal(n)));
        kinds.numbers += is_number;
        kinds.fractions += is_clock || (is_number && value != rint(value));
        kinds.codes += kind == CELL_WORD && level_is_code(text, n);
        kinds.dates += !is_number && kind != CELL_WORD;
        kinds.booleans += !isnan(cell_read_boolean(text));
        kinds.quantities += has_unit(text, n);
        kinds.phrases += memchr(text.start, ' ', text.length) != NULL;
        if (kind == CELL_WORD && !kinds.word)
            kinds.word = text.start;
    }
    return kinds;
}

bool level_kinds_are_codes(level_kinds kinds)
{
    return kinds.codes >= FEWEST_CODES && 100 * kinds.codes >= kinds.numbers + kinds.dates &&
           2 * kinds.fractions <= kinds.numbers && kinds.dates <= kinds.codes;
}

bool level_set_is_padded(const level_set *set, notation n)
{
    size_t shortest = SIZE_MAX, shortest_padded = SIZE_MAX;
    for (size_t i = 0; i < set->texts.count; i++) {
        span text = span_of(set->texts.items[i]);
        if (strspn(text.start, "0123456789") == text.length)
            shortest = size_min(shortest, text.length);
        else if (!isnan(number_read(text, notation_decimal(n))))
            return false;
        if (cell_is_padded(text))
            shortest_padded = size_min(shortest_padded, text.length);
    }
    return shortest_padded == shortest && shortest < SIZE_MAX;
}

bool level_set_has_strays(const level_set *set, notation n)
{
    level_kinds kinds = level_set_kinds(set, n);
    return kinds.word && kinds.numbers > MOST_NUMBER_CODES &&
           2 * kinds.numbers > set->texts.count && !level_kinds_are_codes(kinds) &&
           !level_set_is_padded(set, n);
}

typedef struct {
    double value;
    const char *text;
} sort_key;

static int compare_keys(const void *first, const void *second)
{
    const sort_key *a = first, *b = second;
    return a->value < b->value ? -1 : a->value > b->value ? 1 : strcmp(a->text, b->text);
}

status level_set_sort(const level_set *set, names *sorted)
{
    size_t count = set->texts.count;
    sort_key *keys = calloc(count + 1, sizeof *keys);
    if (!keys)
        return FAIL("out of memory");
    bool are_numbers = true;
    for (size_t i = 0; i < count; i++) {
        const char *text = set->texts.items[i];
        keys[i] = (sort_key){number_read_plain(span_of(text), '.'), text};
        are_numbers &= !isnan(keys[i].value);
    }
    for (size_t i = 0; !are_numbers && i < count; i++)
        keys[i].value = 0;
    qsort(keys, count, sizeof *keys, compare_keys);
    status s = STATUS_OK;
    for (size_t i = 0; s == STATUS_OK && i < count; i++)
        s = names_add(sorted, keys[i].text);
    free(keys);
    return s;
}
