/* Reads and writes decimal numbers, several times faster than strtod and printf. */
#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/sizes.h"

enum {
    LONGEST_NUMBER = 400,   /* DBL_MAX written out, with decimals */
    DIGITS_IN_A_WORD = 19,  /* that 64 bits always hold */
    EXACT_IN_DOUBLE = 22,   /* the last power of ten that a double holds exactly, */
    EXACT_IN_EXTENDED = 27, /* and that a significand of 64 bits does */
};

static const double POWERS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* value * 10^exponent, rounded once while |exponent| <= EXACT_IN_EXTENDED. */
static long double scale_extended(long double value, int exponent)
{
    long double power = 1;
    int left = abs(exponent);
    for (; left > EXACT_IN_DOUBLE; left -= EXACT_IN_DOUBLE)
        power *= POWERS[EXACT_IN_DOUBLE];
    power *= POWERS[left];
    return exponent < 0 ? value / power : value * power;
}

/* digits * 10^exponent, or NaN where one operation on exact operands cannot give it. */
static double scale_exactly(uint64_t digits, int exponent)
{
    if (digits >> DBL_MANT_DIG == 0 && abs(exponent) <= EXACT_IN_DOUBLE)
        return exponent < 0 ? (double)(int64_t)digits / POWERS[-exponent]
                            : (double)(int64_t)digits * POWERS[exponent];
    if (LDBL_MANT_DIG < 64 || abs(exponent) > EXACT_IN_EXTENDED)
        return NAN;
    /* Rounding twice goes wrong only if the first lands halfway between two doubles. */
    long double wide = scale_extended(digits, exponent);
    double rounded = (double)wide;
    long double mirrored = wide + (wide - rounded);
    return wide != rounded && mirrored == (double)mirrored ? NAN : rounded;
}

static double read_with_strtod(span text, char decimal)
{
    char copy[LONGEST_NUMBER + 1];
    for (size_t i = 0; i < text.length; i++) {
        char c = text.start[i];
        copy[i] = c == decimal ? '.' : (c | 0x20) == 'd' ? 'e' : c;
    }
    copy[text.length] = '\0';
    return strtod(copy, NULL);
}

static const char *take_digits(const char *at, const char *end, uint64_t *value)
{
    for (; at < end && is_digit(*at); at++)
        *value = *value * 10 + (uint64_t)(*at - '0');
    return at;
}

/* All that is left must be the exponent. "1D3" is more likely a seat or a code than Fortran. */
static bool read_exponent(const char *at, const char *end, bool has_fraction, int *exponent)
{
    char letter = *at++ | 0x20;
    bool has_sign = at < end && (*at == '-' || *at == '+');
    if (letter != 'e' && !(letter == 'd' && (has_sign || has_fraction)))
        return false;
    const char *digits = at + has_sign;
    uint64_t size = 0;
    if (digits == end || end - digits > 4 || take_digits(digits, end, &size) != end)
        return false;
    *exponent = *at == '-' ? -(int)size : (int)size;
    return true;
}

double number_read_plain(span text, char decimal)
{
    if (!text.length || text.length > LONGEST_NUMBER)
        return NAN;
    const char *end = text.start + text.length;
    bool negative = *text.start == '-';
    const char *first = text.start + (negative | (*text.start == '+'));
    uint64_t digits = 0;
    const char *at = take_digits(first, end, &digits);
    int whole = (int)(at - first), fraction = 0, exponent = 0;
    bool has_fraction = at < end && *at == decimal;
    if (has_fraction) {
        const char *mark = at;
        at = take_digits(mark + 1, end, &digits);
        fraction = (int)(at - mark - 1);
    }
    int count = whole + fraction;
    if (!count || (at < end && !read_exponent(at, end, has_fraction, &exponent)))
        return NAN;
    for (; count > DIGITS_IN_A_WORD && (*first == '0' || *first == decimal); first++)
        count -= *first == '0';
    double value = count <= DIGITS_IN_A_WORD ? scale_exactly(digits, exponent - fraction) : NAN;
    return isnan(value) ? read_with_strtod(text, decimal) : value * (1 - 2 * negative);
}

static size_t count_digits(span s)
{
    size_t count = 0;
    while (count < s.length && is_digit(s.start[count]))
        count++;
    return count;
}

static bool take_separator(span *s, char decimal)
{
    static const char *const marks[] = {" ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (span_take(s, marks[i]))
            return true;
    return span_take(s, decimal == '.' ? "," : ".");
}

/* An unsigned number whose whole part may be in groups of three. */
static double read_grouped(span s, char decimal)
{
    size_t used = count_digits(s);
    if (!used || used > 3 || *s.start == '0' || s.length > LONGEST_NUMBER)
        return s.length && strchr("+-", *s.start) ? NAN : number_read_plain(s, decimal);
    char joined[LONGEST_NUMBER];
    memcpy(joined, s.start, used);
    s = (span){s.start + used, s.length - used};
    for (; take_separator(&s, decimal); used += 3) {
        if (count_digits(s) != 3)
            return NAN;
        memcpy(joined + used, s.start, 3);
        s = (span){s.start + 3, s.length - 3};
    }
    memcpy(joined + used, s.start, s.length);
    return number_read_plain((span){joined, used + s.length}, decimal);
}

static bool take_minus(span *s)
{
    return span_take(s, "-") || span_take(s, "\u2212");
}

static span without_currency(span s)
{
    static const char *const signs[] = {"$", "\u20ac", "\u00a3", "\u00a5"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (span_take(&s, signs[i]) || span_take_end(&s, signs[i]))
            return span_trim(s);
    return s;
}

/* Fortran leaves out the E before an exponent of three digits, as in 0.25-110. */
static double read_bare_exponent(span s, char decimal)
{
    enum { EXPONENT = sizeof "-110" - 1 };
    size_t whole = count_digits(s), end = s.length - EXPONENT;
    if (whole > 1 || s.length < whole + strlen(".25") + EXPONENT || s.length >= LONGEST_NUMBER ||
        s.start[whole] != decimal || !strchr("+-", s.start[end]) || s.start[end + 1] == '0')
        return NAN;
    char spelled[LONGEST_NUMBER];
    memcpy(spelled, s.start, end);
    spelled[end] = 'e';
    memcpy(spelled + end + 1, s.start + end, EXPONENT);
    return number_read_plain((span){spelled, s.length + 1}, decimal);
}

double number_read(span text, char decimal)
{
    double plain = number_read_plain(text, decimal);
    if (!isnan(plain))
        return plain;
    span inside = text;
    bool negative = span_take(&inside, "(") && span_take_end(&inside, ")");
    if (negative)
        text = inside;
    else if (!(negative = take_minus(&text)))
        span_take(&text, "+");
    text = without_currency(text);
    negative = negative || take_minus(&text);
    if (!negative && (negative = span_take_end(&text, "-")))
        text = without_currency(text);
    double divisor = span_take_end(&text, "%") ? 100 : 1;
    bool infinite = span_is(text, "inf") || span_is(text, "infinity");
    double size = infinite ? INFINITY : read_grouped(span_trim(text), decimal) / divisor;
    if (isnan(size))
        size = read_bare_exponent(text, decimal) / divisor;
    return negative ? -size : size;
}

/* Writes exactly `count` digits, with a point after the first `whole` if any follow. */
static char *write_digits(char *to, uint64_t digits, int count, int whole)
{
    char *end = to + count + (whole < count);
    for (char *at = end; count--; digits /= 10) {
        *--at = (char)('0' + digits % 10);
        if (count == whole)
            *--at = '.';
    }
    return end;
}

char *number_write(char *to, double value, int digits)
{
    if (!isnormal(value))
        return to + snprintf(to, NUMBER_SIZE, "%.*g", digits, value);
    if (value < 0)
        *to++ = '-';
    int exponent = (int)floor(ilogb(value) * (M_LN2 / M_LN10)); /* right, or one too low */
    long double scaled = scale_extended(fabs(value), digits - 1 - exponent);
    if (scaled + 0.5L >= POWERS[digits]) {
        scaled /= 10;
        exponent++;
    }
    uint64_t kept = (uint64_t)llrintl(scaled);
    bool positional = exponent >= -4 && exponent < digits;
    int whole = positional && exponent > 0 ? exponent + 1 : 1;
    for (; digits > whole && kept % 10 == 0; digits--)
        kept /= 10;
    if (positional)
        return write_digits(to, kept, exponent < 0 ? digits - exponent : digits, whole);
    to = write_digits(to, kept, digits, 1);
    *to++ = 'e';
    *to++ = exponent < 0 ? '-' : '+';
    return write_digits(to, (uint64_t)abs(exponent), abs(exponent) < 100 ? 2 : 3, 3);
}

/* Categories that a file stores as numbers all come this way. */
static char *write_whole(char *to, double value)
{
    if (signbit(value))
        *to++ = '-';
    int digits = 1;
    while (fabs(value) >= POWERS[digits])
        digits++;
    return write_digits(to, (uint64_t)fabs(value), digits, digits);
}

char *number_write_exactly(char *to, double value, bool is_float)
{
    if (value == rint(value) && fabs(value) < POWERS[DBL_DECIMAL_DIG])
        return write_whole(to, value);
    for (int digits = is_float ? FLT_DIG : DBL_DIG;; digits++) {
        char *end = number_write(to, value, digits);
        double read = number_read_plain((span){to, (size_t)(end - to)}, '.');
        if (digits == DBL_DECIMAL_DIG || (is_float ? (float)read : read) == value)
            return end;
    }
}

number_text number_describe(double value)
{
    number_text n;
    *number_write_exactly(n.text, value, false) = '\0';
    return n;
}

bool number_parse(const char *text, double *value)
{
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && end[strspn(end, " ")] == '\0' && isfinite(*value);
}

double number_from_environment(const char *name, double otherwise)
{
    const char *text = getenv(name);
    double value = 0;
    return text && number_parse(text, &value) ? value : otherwise;
}

/* These two have no early exit, so that the compiler vectorises them. */
bool floats_are_finite(const float *values, size_t count)
{
    int broken = 0;
    for (size_t i = 0; i < count; i++)
        broken |= !isfinite(values[i]);
    return !broken;
}

bool doubles_are_finite(const double *values, size_t count)
{
    int broken = 0;
    for (size_t i = 0; i < count; i++)
        broken |= !isfinite(values[i]);
    return !broken;
}
