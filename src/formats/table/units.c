/* Reads a unit as a product of powers, so that m/s, m s-1 and m s**-1 are one. */
#include "formats/table/units.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "base/span.h"
#include "formats/table/calendar.h"

enum { MOST_FACTORS = 16, MOST_NESTING = 4 };

/* Each is defined by those above it. One with no definition is a base. A spelling with a star
 * takes a prefix. Spellings of more than three letters are read in any case, and in the plural. */
static const struct {
    const char *spellings, *definition;
    double zero; /* where its scale starts, in its base */
} KNOWN[] = {
    {"*m *meter *metre gpm", NULL, 0},
    {"*g *gram", NULL, 0},
    {"*s sec *second", NULL, 0},
    {"K kelvin degK deg_K degree_K degrees_K", NULL, 0},
    {"*mol *mole", NULL, 0},
    {"deg ° degree degree_north degrees_north degree_N degrees_N degreeN degree_east degrees_east "
     "degree_E degrees_E degreeE",
     NULL, 0},
    {"degC °C celsius deg_C degreeC degree_C degrees_C degree_celsius degrees_celsius", "K",
     273.15},
    {"degF °F fahrenheit deg_F degree_F degrees_F", "5/9 K", 459.67 * 5 / 9},
    {"min minute", "60 s", 0},
    {"h hr hour", "3600 s", 0},
    {"d day days", "86400 s", 0},
    {"*Hz hertz", "s-1", 0},
    {"*N *newton", "kg m s-2", 0},
    {"*Pa *pascal", "N m-2", 0},
    {"*bar", "1e5 Pa", 0},
    {"mb", "hPa", 0},
    {"atm", "101325 Pa", 0},
    {"*J *joule", "N m", 0},
    {"*W *watt", "J s-1", 0},
    {"*L *liter *litre", "1e-3 m3", 0},
    {"ft foot feet", "0.3048 m", 0},
    {"kt kts knot", "1852 m/h", 0},
    {"rad radian", "57.29577951308232 deg", 0},
    {"- none unitless dimensionless fraction", "1", 0},
    {"% percent", "0.01", 0},
    {"ppm ppmv", "1e-6 mol/mol", 0},
    {"ppb ppbv", "1e-9 mol/mol", 0},
};

static const struct {
    const char *spelling;
    double size;
} PREFIXES[] = {{"", 1},        {"n", 1e-9},     {"u", 1e-6},     {"µ", 1e-6},     {"m", 1e-3},
                {"c", 1e-2},    {"d", 0.1},      {"h", 1e2},      {"k", 1e3},      {"M", 1e6},
                {"G", 1e9},     {"micro", 1e-6}, {"milli", 1e-3}, {"centi", 1e-2}, {"deci", 0.1},
                {"hecto", 1e2}, {"kilo", 1e3}};

/* A size times powers of bases. A word that is not known is a base of its own. */
typedef struct {
    double size, zero;
    span bases[MOST_FACTORS];
    long powers[MOST_FACTORS];
    size_t count;
} unit;

static bool is_same(span a, span b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

static bool multiply_base(unit *u, span base, long power)
{
    size_t i = 0;
    while (i < u->count && !is_same(u->bases[i], base))
        i++;
    if (i == MOST_FACTORS)
        return false;
    u->count = size_max(u->count, i + 1);
    u->bases[i] = base;
    u->powers[i] += power;
    return labs(u->powers[i]) < 100;
}

static bool multiply(unit *u, const unit *by, long power)
{
    bool is_valid = labs(power) < 100;
    u->size *= pow(by->size, (double)power);
    for (size_t i = 0; is_valid && i < by->count; i++)
        is_valid = multiply_base(u, by->bases[i], by->powers[i] * power);
    return is_valid;
}

static bool spells(span word, span spelling)
{
    if (spelling.length <= 3)
        return is_same(word, spelling) || (span_is(spelling, "bar") && span_is(word, "bars"));
    if (word.length == spelling.length + 1)
        span_take_end(&word, "s");
    return word.length == spelling.length &&
           strncasecmp(word.start, spelling.start, word.length) == 0;
}

static bool is_among(span word, const char *spellings, bool has_prefix)
{
    for (const char *at = spellings; *at; at += strspn(at, " ")) {
        span spelling = {at, strcspn(at, " ")};
        at += spelling.length;
        if ((span_take(&spelling, "*") || !has_prefix) && spells(word, spelling))
            return true;
    }
    return false;
}

static bool read_product(const char **at, size_t depth, unit *u);

static unit look_up(span word)
{
    for (size_t p = 0; p < COUNT_OF(PREFIXES); p++) {
        size_t length = strlen(PREFIXES[p].spelling);
        if (length >= word.length || strncmp(word.start, PREFIXES[p].spelling, length) != 0)
            continue;
        for (size_t k = 0; k < COUNT_OF(KNOWN); k++) {
            if (!is_among((span){word.start + length, word.length - length}, KNOWN[k].spellings, p))
                continue;
            unit u = {1, 0, {span_of(KNOWN[k].spellings)}, {1}, 1};
            const char *definition = KNOWN[k].definition;
            if (definition)
                read_product(&definition, 0, &u);
            u.size *= PREFIXES[p].size;
            u.zero = KNOWN[k].zero;
            return u;
        }
    }
    return (unit){1, 0, {word}, {1}, 1};
}

static bool is_letter(char c)
{
    return isalpha((unsigned char)c) || c == '_' || c == '%' || (c & 0x80);
}

/* A number, a word, or a product in brackets. */
static bool read_factor(const char **at, size_t depth, unit *u)
{
    const char *start = *at;
    if (*start == '(')
        return ++*at, depth < MOST_NESTING && read_product(at, depth + 1, u) && *(*at)++ == ')';
    if (is_digit(*start)) {
        *u = (unit){.size = strtod(start, (char **)at)};
        return true;
    }
    for (*at += *start == '-' && !start[1]; is_letter(**at);)
        ++*at;
    *u = look_up((span){start, (size_t)(*at - start)});
    return *at > start;
}

static long read_power(const char **at)
{
    *at += **at == '^' ? 1 : strncmp(*at, "**", 2) == 0 ? 2 : 0;
    bool has_power = is_digit((*at)[**at == '-' || **at == '+']);
    return has_power ? (long)fmax(fmin((double)strtol(*at, (char **)at, 10), 100), -100) : 1;
}

/* A scale's zero counts only where it stands alone: degC/day is K/day. */
static bool read_product(const char **at, size_t depth, unit *u)
{
    *u = (unit){.size = 1};
    for (size_t factors = 0; *(*at += strspn(*at, " .*")) && **at != ')'; factors++) {
        long sign = **at == '/' ? -1 : 1;
        *at += strspn(*at, "/ ");
        unit factor;
        if (!read_factor(at, depth, &factor))
            return false;
        long power = sign * read_power(at);
        u->zero = factors == 0 && power == 1 ? factor.zero : 0;
        if (!multiply(u, &factor, power))
            return false;
    }
    return true;
}

static bool read_unit(const char *text, unit *u)
{
    return read_product(&text, 0, u) && !*text;
}

static bool convert_times(const char *from, const char *to, conversion_rule *rule)
{
    time_units a, b;
    if (!time_units_read(from, "standard", &a) || !time_units_read(to, "standard", &b))
        return false;
    *rule = (conversion_rule){a.step / b.step, (a.origin - b.origin) / b.step};
    return true;
}

static bool is_pure_number(const unit *u)
{
    for (size_t i = 0; i < u->count; i++)
        if (u->powers[i])
            return false;
    return true;
}

/* A share by mass is not one by moles. And "1" is also written for salinity in g/kg, so a share of
 * nothing in particular is converted only to and from per cent. */
static bool shares_agree(const unit *a, const unit *b, double scale)
{
    if (a->count && b->count)
        return is_same(a->bases[0], b->bases[0]);
    return scale == 1 || fabs(fabs(log10(scale)) - 2) < 1e-9;
}

bool units_convert(const char *from, const char *to, conversion_rule *rule)
{
    *rule = (conversion_rule){1, 0};
    if (is_same(span_trim(span_of(from)), span_trim(span_of(to))))
        return true;
    if (strcasestr(from, " since ") || strcasestr(to, " since "))
        return convert_times(from, to, rule);
    unit given, wanted;
    if (!read_unit(from, &given) || !read_unit(to, &wanted))
        return false;
    unit ratio = given;
    if (!multiply(&ratio, &wanted, -1) || !is_pure_number(&ratio))
        return false;
    rule->scale = fabs(ratio.size - 1) < 1e-12 ? 1 : ratio.size;
    rule->offset = (given.zero - wanted.zero) / wanted.size;
    return isnormal(rule->scale) &&
           (!is_pure_number(&given) || shares_agree(&given, &wanted, rule->scale));
}
