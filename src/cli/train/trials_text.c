/* The outcome of the trials, for people. */
#include "cli/train/trials_text.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "cli/wrap.h"

enum { NAME_WIDTH = 10 };

static bool is_score(const char *key)
{
    return strncmp(key, "val_", strlen("val_")) == 0;
}

/* A recipe goes by its name. One of the user's own is told by the options that it differs in. */
static void print_name(json_t *row)
{
    const char *recipe = json_string_value(json_object_get(row, "recipe"));
    if (recipe) {
        printf("%-*s", NAME_WIDTH, recipe);
        return;
    }
    void *i = json_object_iter_next(row, json_object_iter(row));
    for (; i && !is_score(json_object_iter_key(i)); i = json_object_iter_next(row, i)) {
        const json_t *value = json_object_iter_value(i);
        if (json_is_number(value))
            printf("%s %g  ", json_object_iter_key(i), json_number_value(value));
        else
            printf("%s %s  ", json_object_iter_key(i),
                   json_is_string(value) ? json_string_value(value)
                   : json_is_true(value) ? "on"
                                         : "off");
    }
}

static const char *result_of(const json_t *row)
{
    const char *result = json_string_value(json_object_get(row, "result"));
    return result ? result : "lost";
}

static void print_row(json_t *row)
{
    print_name(row);
    bool has_score = false;
    for (void *i = json_object_iter(row); i; i = json_object_iter_next(row, i))
        if (is_score(json_object_iter_key(i)) && json_is_number(json_object_iter_value(i))) {
            printf("%s %.4g", has_score ? ", and trained longer" : json_object_iter_key(i),
                   json_number_value(json_object_iter_value(i)));
            has_score = true;
        }
    if (strcmp(result_of(row), "lost") != 0)
        printf("%s%s", has_score ? ": " : "", result_of(row));
    putchar('\n');
}

void trials_print(json_t *table)
{
    bool has_tie = false;
    for (size_t i = 0; i < json_array_size(table); i++) {
        json_t *row = json_array_get(table, i);
        printf("%-*s", LABEL_WIDTH, i ? "" : "trials");
        print_row(row);
        has_tie |= strcmp(result_of(row), "tied") == 0;
    }
    if (has_tie)
        printf("%*sso small a difference may be luck, so the simpler recipe wins\n", LABEL_WIDTH,
               "");
}
