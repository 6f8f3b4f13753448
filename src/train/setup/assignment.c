/* Options of the form NAME=VALUE. */
#include "train/setup/assignment.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

assignment assignment_read(const char *text)
{
    const char *equals = strrchr(text, '=');
    assignment a = {.value = equals ? equals + 1 : text};
    snprintf(a.name, sizeof a.name, "%.*s", equals ? (int)(equals - text) : 0, text);
    return a;
}

static bool names_value(const char *pattern, const column *c, size_t index, bool any_case)
{
    int (*compare)(const char *, const char *) = any_case ? strcasecmp : strcmp;
    char indexed[OPTION_TEXT_SIZE];
    snprintf(indexed, sizeof indexed, "%s[%zu]", c->name, index);
    return compare(pattern, c->name) == 0 || compare(pattern, indexed) == 0 ||
           fnmatch(pattern, c->name, any_case ? FNM_CASEFOLD : 0) == 0;
}

/* Letter case counts if that finds anything, so that T and t can be told apart. */
size_t assignment_choose(const assignment *a, const columns *list, bool *chosen)
{
    size_t matches = 0;
    for (int any_case = 0; any_case < 2 && !matches; any_case++)
        for (size_t c = 0, value = 0; c < list->count; c++)
            for (size_t i = 0; i < list->items[c].width; i++, value++)
                matches += chosen[value] = names_value(a->name, &list->items[c], i, any_case);
    return matches;
}
