/* Options' values, read from text. */
#include "base/option.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static status parse_switch(const char *text, bool *field)
{
    *field = strcasecmp(text, "on") == 0 || strcasecmp(text, "true") == 0;
    if (*field || strcasecmp(text, "off") == 0 || strcasecmp(text, "false") == 0)
        return STATUS_OK;
    return REFUSE("on or off");
}

static status parse_number(const option *o, const char *text, void *field)
{
    bool whole = o->type == OPTION_COUNT;
    double value = 0;
    if (!number_parse(text, &value) || value < o->low || value > o->high ||
        (whole && value != floor(value)))
        return REFUSE("a %snumber from %.15g to %.15g", whole ? "whole " : "", o->low, o->high);
    if (whole)
        *(size_t *)field = (size_t)value;
    else
        *(double *)field = value;
    return STATUS_OK;
}

static status parse_choice(const option *o, const char *text, int *field)
{
    char listed[OPTION_TEXT_SIZE] = "";
    const char *last = NULL;
    for (int i = 0, at = 0; o->choices[i]; i++) {
        if (!option_offers(o, i))
            continue;
        if (strcasecmp(text, o->choices[i]) == 0) {
            *field = i;
            return STATUS_OK;
        }
        if (last)
            at += snprintf(listed + at, sizeof listed - (size_t)at, "%s%s", at ? ", " : "", last);
        last = o->choices[i];
    }
    return REFUSE("%s or %s", listed, last);
}

static status parse_text(const char *text, char **field)
{
    if (!*text)
        return REFUSE("a value");
    free(*field);
    *field = strdup(text);
    return *field ? STATUS_OK : FAIL("out of memory");
}

static status parse_list(const char *text, names *field)
{
    char item[OPTION_TEXT_SIZE];
    do {
        size_t length = 0;
        for (text += strspn(text, " "); *text && *text != ','; text++) {
            if (length == sizeof item)
                return REFUSE("items of at most %zu bytes", sizeof item);
            text += text[0] == '\\' && text[1] == ',';
            item[length++] = *text;
        }
        while (length && item[length - 1] == ' ')
            length--;
        if (length)
            TRY(names_add_bytes(field, item, length));
    } while (*text++);
    return STATUS_OK;
}

/* A refusal's message is just what the option takes. */
static status parse_value(const option *o, const char *text, void *field)
{
    switch (o->type) {
    case OPTION_FLAG:
    case OPTION_SWITCH:
        return parse_switch(text, field);
    case OPTION_COUNT:
    case OPTION_REAL:
        return parse_number(o, text, field);
    case OPTION_CHOICE:
        return parse_choice(o, text, field);
    case OPTION_TEXT:
        return parse_text(text, field);
    case OPTION_LIST:
        if (o->takes_many && access(text, F_OK) == 0) /* its name may have a comma */
            return names_add(field, text);
        return o->is_uncut ? names_add(field, text) : parse_list(text, field);
    case OPTION_CUSTOM:
        break;
    }
    return o->parse(text, field);
}

status option_parse(const option *o, const char *text, void *field)
{
    status s = parse_value(o, text, field);
    if (s == STATUS_BAD_INPUT)
        return REFUSE("--%s takes %s, not '%s'", o->name, status_message(), text);
    return s;
}

static status refuse_unknown(const option_group *groups, const char *name)
{
    names known = {0};
    const char *nearest = NULL;
    for (const option_group *g = groups; g->title; g++)
        for (const option *o = g->options; o->name && !names_add(&known, o->name); o++)
            if (!nearest && *name && strncmp(o->name, name, strlen(name)) == 0)
                nearest = o->name;
    if (!nearest)
        nearest = names_nearest(&known, name);
    if (nearest)
        status_set_message("unknown option --%s; did you mean --%s?", name, nearest);
    else
        status_set_message("unknown option --%s; --help lists the options", name);
    names_free(&known);
    return STATUS_BAD_INPUT;
}

status option_find(const option_group *groups, const char *name, const option_group **group,
                   const option **found)
{
    for (*group = groups; (*group)->title; ++*group)
        for (*found = (*group)->options; (*found)->name; ++*found)
            if (strcmp((*found)->name, name) == 0)
                return STATUS_OK;
    return refuse_unknown(groups, name);
}

void option_clear(const option *o, void *field)
{
    if (o->type == OPTION_LIST)
        names_free(field);
    if (o->type == OPTION_TEXT) {
        free(*(char **)field);
        *(char **)field = NULL;
    }
    static const size_t sizes[OPTION_CUSTOM + 1] = {[OPTION_FLAG] = sizeof(bool),
                                                    [OPTION_SWITCH] = sizeof(bool),
                                                    [OPTION_COUNT] = sizeof(size_t),
                                                    [OPTION_REAL] = sizeof(double),
                                                    [OPTION_CHOICE] = sizeof(int)};
    memset(field, 0, sizes[o->type]);
}

void options_free(const option_group *groups, void *values)
{
    for (const option_group *g = groups; g->title; g++)
        for (const option *o = g->options; o->name; o++)
            option_clear(o, option_field(g, o, values));
}

status options_detach(const option_group *groups, void *copy, const void *original)
{
    status s = STATUS_OK;
    for (const option_group *g = groups; g->title; g++)
        for (const option *o = g->options; o->name; o++) {
            void *to = option_field(g, o, copy);
            const void *from = option_field(g, o, original);
            if (o->type == OPTION_LIST) {
                *(names *)to = (names){0};
                s = s ? s : names_add_all(to, from);
            } else if (o->type == OPTION_TEXT && *(char *const *)from) {
                *(char **)to = NULL;
                s = s ? s : parse_text(*(char *const *)from, to);
            }
        }
    return s;
}
