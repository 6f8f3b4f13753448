/* Folds letter case by a table of its own, as a locale would make models depend on the machine. */
#include "formats/text/letter_case.h"

#include "base/sizes.h"

enum { FEWEST_FOLDED_LETTERS = 2, FEWEST_IN_A_WORD = 3 };

/* The capitals of the Latin, Greek and Cyrillic alphabets, each `shift` before its small letter.
 * With a shift of 1 the two alternate. */
static const struct {
    unsigned first, last, shift;
} CAPITALS[] = {{'A', 'Z', 32},     {0xc0, 0xd6, 32},   {0xd8, 0xde, 32},  {0x100, 0x12e, 1},
                {0x132, 0x136, 1},  {0x139, 0x147, 1},  {0x14a, 0x176, 1}, {0x179, 0x17d, 1},
                {0x391, 0x3ab, 32}, {0x400, 0x40f, 80}, {0x410, 0x42f, 32}};

typedef struct {
    size_t letters;
    bool is_irregular; /* a word in it is not like oslo, Oslo or OSLO */
} spelling;

static bool is_capital_in(size_t range, unsigned code)
{
    return code >= CAPITALS[range].first && code <= CAPITALS[range].last &&
           (CAPITALS[range].shift > 1 || (code - CAPITALS[range].first) % 2 == 0);
}

/* The small form of a letter, or 0 for anything else. */
static unsigned small_letter(unsigned code)
{
    for (size_t i = 0; i < COUNT_OF(CAPITALS) && code >= CAPITALS[i].first; i++) {
        if (is_capital_in(i, code))
            return code + CAPITALS[i].shift;
        if (is_capital_in(i, code - CAPITALS[i].shift))
            return code;
    }
    return 0;
}

/* Writes as many bytes as the text has. */
static spelling fold(span text, char *to)
{
    spelling s = {0};
    size_t capitals = 0, smalls = 0; /* in the current word */
    memcpy(to, text.start, text.length);
    for (size_t i = 0; i < text.length; i++) {
        unsigned code = (unsigned char)to[i];
        bool has_two_bytes = code >> 5 == 6 && i + 1 < text.length;
        code = has_two_bytes ? (code & 31) << 6 | (to[++i] & 63) : code < 0x80 ? code : 0;
        unsigned small = small_letter(code);
        if (!small) {
            capitals = smalls = 0;
            continue;
        }
        s.letters++;
        s.is_irregular |= small == code ? capitals > 1 : smalls > 0;
        ++*(small == code ? &smalls : &capitals);
        if (has_two_bytes)
            to[i - 1] = (char)(0xc0 | small >> 6);
        to[i] = (char)(has_two_bytes ? 0x80 | (small & 63) : small);
    }
    return s;
}

span letter_case_fold(span text, size_t fewest_letters, char room[LONGEST_LEVEL])
{
    bool folds = text.length <= LONGEST_LEVEL && fold(text, room).letters >= fewest_letters;
    return folds ? (span){room, text.length} : text;
}

typedef struct {
    size_t words, irregular;
} census;

static census count_words(const names *texts)
{
    census c = {0};
    char room[LONGEST_LEVEL];
    for (size_t i = 0; i < texts->count; i++) {
        spelling s = fold(span_shorten(span_of(texts->items[i]), LONGEST_LEVEL), room);
        if (s.letters >= FEWEST_IN_A_WORD)
            ++*(s.is_irregular ? &c.irregular : &c.words);
    }
    return c;
}

/* Appends the first of the texts that fold alike. */
static status keep_first(const names *texts, size_t fewest_letters, names *kept)
{
    names seen = {0};
    status s = STATUS_OK;
    char room[LONGEST_LEVEL];
    for (size_t i = 0; s == STATUS_OK && i < texts->count; i++) {
        span key = letter_case_fold(span_of(texts->items[i]), fewest_letters, room);
        if (names_find_bytes(&seen, key.start, key.length) == NAME_ABSENT &&
            (s = names_add_bytes(&seen, key.start, key.length)) == STATUS_OK)
            s = names_add(kept, texts->items[i]);
    }
    names_free(&seen);
    return s;
}

/* Two letters are a word only among words: No beside Yes, but not Aa beside AA. */
status letter_case_merge(names *texts)
{
    census c = count_words(texts);
    if (!c.words || c.words < c.irregular)
        return STATUS_OK;
    names kept = {0};
    status s = keep_first(
        texts, 2 * c.words >= texts->count ? FEWEST_FOLDED_LETTERS : FEWEST_IN_A_WORD, &kept);
    names_free(texts);
    *texts = kept;
    return s;
}

status letter_case_find_rule(const names *levels, size_t *fewest_letters)
{
    census c = count_words(levels);
    status s = STATUS_OK;
    *fewest_letters = SIZE_MAX;
    for (size_t fewest = FEWEST_IN_A_WORD;
         s == STATUS_OK && c.words + c.irregular && fewest >= FEWEST_FOLDED_LETTERS; fewest--) {
        names kept = {0};
        s = keep_first(levels, fewest, &kept);
        if (kept.count == levels->count)
            *fewest_letters = fewest;
        names_free(&kept);
    }
    return s;
}
