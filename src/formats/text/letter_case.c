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

static const struct {
    unsigned accent;
    const char *plain, *joined; /* each joined letter has two bytes */
} ACCENTS[] = {
    {0x300, "aeiou", "àèìòù"}, {0x301, "aeiouycnsz", "áéíóúýćńśź"}, {0x302, "aeiou", "âêîôû"},
    {0x303, "ano", "ãñõ"},     {0x304, "aeiou", "āēīōū"},           {0x306, "ag", "ăğ"},
    {0x307, "ez", "ėż"},       {0x308, "aeiouy", "äëïöüÿ"},         {0x30a, "au", "åů"},
    {0x30b, "ou", "őű"},       {0x30c, "cdenrstz", "čďěňřšťž"},     {0x327, "cst", "çşţ"},
    {0x328, "ae", "ąę"}};

typedef struct {
    size_t length, letters;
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

/* Takes a character of up to three bytes; of a longer one, or one cut short, a byte as 0. */
static unsigned take_character(span *text)
{
    const unsigned char *bytes = (const unsigned char *)text->start;
    size_t length = *bytes >> 5 == 6 ? 2 : *bytes >> 4 == 14 ? 3 : 1;
    length = length <= text->length ? length : 1;
    unsigned code = length > 1 ? *bytes & 0x7fU >> length : *bytes < 0x80 ? *bytes : 0;
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (bytes[i] & 0x3f);
    *text = (span){text->start + length, text->length - length};
    return code;
}

/* Joins a small letter and an accent that follows it, as macOS writes them, into one character. */
static unsigned take_accent(span *text, unsigned letter)
{
    span rest = *text;
    unsigned accent = rest.length && letter < 0x80 ? take_character(&rest) : 0;
    for (size_t i = 0; accent && i < COUNT_OF(ACCENTS); i++) {
        const char *found =
            ACCENTS[i].accent == accent ? strchr(ACCENTS[i].plain, (int)letter) : NULL;
        if (found) {
            *text = rest;
            return take_character(&(span){ACCENTS[i].joined + 2 * (found - ACCENTS[i].plain), 2});
        }
    }
    return letter;
}

/* Writes no more bytes than the text has. */
static spelling fold(span text, char *to)
{
    enum { FIRST_WIDE = 0xff01, LAST_WIDE = 0xff5e }; /* ASCII, as East Asian keyboards type it */
    spelling s = {0};
    size_t capitals = 0, smalls = 0; /* in the current word */
    span_take_end(&text, ".");
    while (text.length) {
        const char *start = text.start;
        unsigned code = take_character(&text);
        code = code >= FIRST_WIDE && code <= LAST_WIDE ? code - FIRST_WIDE + '!' : code;
        unsigned small = small_letter(code);
        if (small) {
            s.letters++;
            s.is_irregular |= small == code ? capitals > 1 : smalls > 0;
            ++*(small == code ? &smalls : &capitals);
            code = take_accent(&text, small);
        } else {
            capitals = smalls = 0;
        }
        if (code && code < 0x80) {
            to[s.length++] = (char)code;
        } else if (small) {
            to[s.length++] = (char)(0xc0 | code >> 6);
            to[s.length++] = (char)(0x80 | (code & 0x3f));
        } else {
            memcpy(to + s.length, start, (size_t)(text.start - start));
            s.length += (size_t)(text.start - start);
        }
    }
    return s;
}

span letter_case_fold(span text, size_t fewest_letters, char room[LONGEST_LEVEL])
{
    spelling s = text.length <= LONGEST_LEVEL ? fold(text, room) : (spelling){0};
    return s.letters >= fewest_letters ? (span){room, s.length} : text;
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
