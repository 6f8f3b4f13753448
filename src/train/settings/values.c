/* The option values that have a syntax of their own. */
#include "train/settings/values.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "train/settings/settings.h"

/* Reads up to `most` numbers with `separator` between them. Returns 0 for anything else. */
static size_t read_numbers(const char *text, char separator, double *values, size_t most)
{
    for (size_t count = 0; count < most; text++) {
        char *end = NULL;
        values[count] = strtod(text, &end);
        if (end == text || !isfinite(values[count]) || values[count++] < 0)
            return 0;
        text = end + strspn(end, " ");
        if (*text != separator)
            return *text ? 0 : count;
    }
    return 0;
}

static bool is_count(double value, double most)
{
    return value >= 1 && value <= most && value == floor(value);
}

status hidden_parse(const char *text, void *field)
{
    hidden_layers *h = field;
    double widths[MOST_HIDDEN_LAYERS];
    *h = (hidden_layers){.count = read_numbers(text, ',', widths, MOST_HIDDEN_LAYERS)};
    bool valid = h->count > 0 || strcasecmp(text, "none") == 0;
    for (size_t i = 0; valid && i < h->count; i++) {
        valid = is_count(widths[i], MOST_UNITS);
        h->widths[i] = valid ? (size_t)widths[i] : 0;
    }
    if (valid)
        return STATUS_OK;
    return REFUSE("none, or up to %d widths from 1 to %d such as 256,256", MOST_HIDDEN_LAYERS,
                  MOST_UNITS);
}

void hidden_format(const void *field, char text[OPTION_TEXT_SIZE])
{
    const hidden_layers *h = field;
    snprintf(text, OPTION_TEXT_SIZE, "none");
    for (size_t i = 0, at = 0; i < h->count; i++)
        at +=
            (size_t)snprintf(text + at, OPTION_TEXT_SIZE - at, "%s%zu", i ? "," : "", h->widths[i]);
}

status loss_parse(const char *text, void *field)
{
    loss_choice *l = field;
    static const char quantile[] = "quantile:";
    for (*l = (loss_choice){0}; loss_names[l->kind]; l->kind++)
        if (l->kind != LOSS_QUANTILE && strcasecmp(text, loss_names[l->kind]) == 0)
            return STATUS_OK;
    l->kind = LOSS_QUANTILE;
    if (strncasecmp(text, quantile, strlen(quantile)) == 0 &&
        number_parse(text + strlen(quantile), &l->quantile) && l->quantile > 0 && l->quantile < 1)
        return STATUS_OK;
    return REFUSE(
        "cross-entropy, mse, mae, huber, gaussian, poisson, or quantile:Q with Q between 0 and 1");
}

void loss_format(const void *field, char text[OPTION_TEXT_SIZE])
{
    const loss_choice *l = field;
    if (l->kind == LOSS_QUANTILE)
        snprintf(text, OPTION_TEXT_SIZE, "quantile:%.7g", l->quantile);
    else
        snprintf(text, OPTION_TEXT_SIZE, "%s", loss_names[l->kind]);
}

status split_parse(const char *text, void *field)
{
    split_choice *c = field;
    size_t length = strcspn(text, ":");
    const char *name = text + length + (text[length] == ':');
    *c = (split_choice){0};
    snprintf(c->column, sizeof c->column, "%s", name);
    bool is_named = text[length] == ':', fits = strlen(name) < sizeof c->column;
    for (; split_names[c->kind] && fits && is_named == (*name != '\0'); c->kind++)
        if (strlen(split_names[c->kind]) == length &&
            strncasecmp(text, split_names[c->kind], length) == 0 &&
            (c->kind == SPLIT_LAST || is_named == (c->kind == SPLIT_GROUP)))
            return STATUS_OK;
    return REFUSE("random, content, group:NAME, last or last:NAME");
}

void split_format(const void *field, char text[OPTION_TEXT_SIZE])
{
    const split_choice *c = field;
    snprintf(text, OPTION_TEXT_SIZE, "%s%s%s", split_names[c->kind], *c->column ? ":" : "",
             c->column);
}

status betas_parse(const char *text, void *field)
{
    double *betas = field;
    if (read_numbers(text, ',', betas, 2) == 2 && betas[0] < 1 && betas[1] < 1)
        return STATUS_OK;
    return REFUSE("two numbers from 0 up to 1, such as 0.9,0.999");
}

void betas_format(const void *field, char text[OPTION_TEXT_SIZE])
{
    const double *betas = field;
    snprintf(text, OPTION_TEXT_SIZE, "%s,%s", number_describe(betas[0]).text,
             number_describe(betas[1]).text);
}

status batch_parse(const char *text, void *field)
{
    double rows = 0;
    if (strcasecmp(text, "all") == 0)
        *(size_t *)field = BATCH_ALL;
    else if (number_parse(text, &rows) && is_count(rows, 1e15))
        *(size_t *)field = (size_t)rows;
    else
        return REFUSE("a whole number of rows from 1 up, or all");
    return STATUS_OK;
}

void batch_format(const void *field, char text[OPTION_TEXT_SIZE])
{
    size_t rows = *(const size_t *)field;
    snprintf(text, OPTION_TEXT_SIZE, rows == BATCH_ALL ? "all" : "%zu", rows);
}

/* A bare number or MM:SS is refused: Slurm and PBS read those differently. */
status duration_parse(const char *text, void *field)
{
    static const char units[] = "smhd";
    static const double unit_seconds[] = {1, 60, 3600, 86400};
    char *end = NULL;
    double first = strtod(text, &end), parts[3], seconds = 0;
    const char *unit = end[0] && !end[1] ? strchr(units, end[0]) : NULL;
    bool has_days = *end == '-' && end > text && first >= 0;
    if (unit)
        seconds = first * unit_seconds[unit - units];
    else if (read_numbers(has_days ? end + 1 : text, ':', parts, 3) == 3)
        seconds = (((has_days ? 24 * first : 0) + parts[0]) * 60 + parts[1]) * 60 + parts[2];
    *(double *)field = seconds;
    return seconds > 0 && isfinite(seconds) ? STATUS_OK
                                            : REFUSE("a time such as 90s, 30m, 2h or 01:30:00");
}

void duration_format(const void *field, char text[OPTION_TEXT_SIZE])
{
    snprintf(text, OPTION_TEXT_SIZE, "%ss", number_describe(*(const double *)field).text);
}

status interval_parse(const char *text, void *field)
{
    interval *i = field;
    double steps = 0;
    *i = (interval){0};
    if (number_parse(text, &steps) && is_count(steps, 1e15))
        i->steps = (size_t)steps;
    else if (duration_parse(text, &i->seconds))
        return REFUSE("a time such as 60s or 10m, or a number of steps");
    return STATUS_OK;
}

void interval_format(const void *field, char text[OPTION_TEXT_SIZE])
{
    const interval *i = field;
    if (i->steps)
        snprintf(text, OPTION_TEXT_SIZE, "%zu", i->steps);
    else
        duration_format(&i->seconds, text);
}

/* A bare number is refused: Slurm reads it as megabytes, and others as bytes. */
status bytes_parse(const char *text, void *field)
{
    static const char units[] = "KMGT";
    char *end = NULL;
    double count = strtod(text, &end), bytes = 0;
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    bool is_binary = unit && strcasecmp(end + 1, "iB") == 0;
    if (unit && (is_binary || !end[1] || strcasecmp(end + 1, "B") == 0))
        bytes = count * pow(is_binary ? 1024 : 1000, (double)(unit - units + 1));
    *(double *)field = bytes;
    return bytes >= 1 && bytes < 1e18 ? STATUS_OK : REFUSE("a size such as 500M or 8G");
}

void bytes_format(const void *field, char text[OPTION_TEXT_SIZE])
{
    snprintf(text, OPTION_TEXT_SIZE, "%sM", number_describe(*(const double *)field / 1e6).text);
}
