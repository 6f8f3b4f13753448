/* The inputs' importance, for people. */
#include "cli/importance_text.h"

#include <math.h>

#include "base/sizes.h"
#include "cli/listing.h"

enum { LONGEST_NAME = 32, MOST_UNCLEAR = 10 };

static const char *name_of(const json_t *input)
{
    return json_string_value(json_object_get(input, "name"));
}

static double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static bool is_clear(const json_t *input)
{
    return json_is_true(json_object_get(input, "clear"));
}

void importance_print(const json_t *importance)
{
    const json_t *inputs = json_object_get(importance, "inputs");
    size_t width = sizeof "input", unclear = 0;
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        shown_name name = name_shown(name_of(json_array_get(inputs, i)), LONGEST_NAME);
        width = size_max(width, wrap_measure(span_of(name.text)));
    }
    double shuffles = number_at(importance, "shuffles");
    printf("\nimportance: how much the loss rises when an input is shuffled\n"
           "  %-*s %10s %15s\n",
           (int)width, "input", "rise", "standard error");
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *input = json_array_get(inputs, i);
        if (!is_clear(input) && unclear++ >= MOST_UNCLEAR)
            continue;
        fputs("  ", stdout);
        name_print(stdout, name_of(input), LONGEST_NAME, width);
        printf(" %10.3g %15.2g%s\n", number_at(input, "rise"), number_at(input, "standard_error"),
               is_clear(input) ? "" : "  no clear rise");
    }
    if (unclear > MOST_UNCLEAR)
        printf("  and %zu more with no clear rise, which --json lists\n", unclear - MOST_UNCLEAR);
    printf("  from %.0f shuffle%s of %.0f rows\n", shuffles, shuffles == 1 ? "" : "s",
           number_at(importance, "rows"));
}
