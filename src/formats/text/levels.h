/* The different texts in a column, and what they say about it. */
#pragma once

#include "formats/text/cell.h"

enum {
    MOST_LEVELS = 1 << 20,
    MOST_LEVELS_IN_VERSION_1 = 65536, /* a run that ffnn 0.1.0 began left out larger columns */
    LONGEST_LEVEL = 256,
    MOST_NUMBER_CODES = 10, /* more different numbers than this are measurements */
    FEWEST_CODES = 5,       /* fewer different ones among numbers may be slips of the hand */
};

/* A zeroed set is empty. */
typedef struct {
    names texts;     /* in order of appearance */
    size_t present;  /* cells that were added */
    bool overflowed; /* past a limit, so that `texts` has only some */
} level_set;

/* Counts a cell. Its code is its index in `texts`, or NAME_ABSENT once the set has overflowed. */
status level_set_add(level_set *set, span text, size_t *code);

/* The refusal for a set that overflowed at `place` and cannot be left out. */
status level_set_refuse_overflow(const char *place);

/* Whether the texts hardly repeat, as identifiers and free text do. */
bool level_set_is_varied(const level_set *set);

/* How many of the texts are of each kind. */
typedef struct {
    size_t numbers, fractions, dates, booleans, phrases;
    size_t quantities; /* numbers with a unit */
    size_t codes;      /* words such as QX 17 */
    const char *word;  /* the first that is neither a number nor a date, or NULL */
} level_kinds;

level_kinds level_set_kinds(const level_set *set, notation n);

/* Whether a word is a code such as QX 17 or a7f3, and not a quantity or a remark on a number. */
bool level_is_code(span text, notation n);

/* Whether the numbers among the texts are codes too, as several of the words are. */
bool level_kinds_are_codes(level_kinds kinds);

/* Whether the numbers among the texts are digits that were padded to a width, as 02134 is. */
bool level_set_is_padded(const level_set *set, notation n);

/* Whether the texts are many measurements and fewer words, which are strays however frequent. */
bool level_set_has_strays(const level_set *set, notation n);

/* Appends the texts in order: by value if all are numbers, else by bytes. */
status level_set_sort(const level_set *set, names *sorted);
