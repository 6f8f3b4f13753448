/* A model's description, for people. */
#include "cli/info_text.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "cli/listing.h"
#include "cli/metrics_text.h"
#include "formats/text/date.h"
#include "store/json.h"

enum {
    NAME_COLUMNS = 22, /* a longer name pushes its own text along, and no other's */
    WHOLE_NAME = 200,
    MOST_ALIKE = 24 /* more numbered columns than this get one line between them */
};

static size_t count_at(const json_t *object, const char *key)
{
    return (size_t)json_integer_value(json_object_get(object, key));
}

static bool is_true_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static void print_label(const char *label)
{
    printf("%-*s", LABEL_WIDTH, label);
}

static void print_texts(const json_t *list)
{
    listing l = {.out = stdout};
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            listing_add(&l, json_string_value(json_array_get(list, i)), "");
    listing_end(&l);
}

/* The columns from `first` on that can share a line: at least that one. */
static range alike_from(const json_t *columns, size_t first)
{
    static const char *const keys[] = {"kind", "unit", "levels"};
    const json_t *a = json_array_get(columns, first);
    size_t end = first + 1;
    for (bool alike = true; alike && end < json_array_size(columns); end += alike) {
        const json_t *b = json_array_get(columns, end);
        alike = names_are_numbered_alike(json_text_at(a, "name"), json_text_at(b, "name"));
        for (size_t k = 0; k < COUNT_OF(keys); k++)
            alike = alike && json_equal(json_object_get(a, keys[k]), json_object_get(b, keys[k]));
    }
    return (range){first, end - first > MOST_ALIKE ? end : first + 1};
}

static shown_name name_of(const json_t *columns, range alike)
{
    char all[sizeof(shown_name)];
    const char *first = json_text_at(json_array_get(columns, alike.begin), "name");
    snprintf(all, sizeof all, "%s and %zu like it", first, range_length(alike) - 1);
    return name_shown(range_length(alike) > 1 ? all : first, WHOLE_NAME);
}

static void print_value(const char *before, double value, bool is_date)
{
    char date[DATE_SIZE];
    if (is_date)
        printf("%s%.*s", before, (int)(date_write(date, value) - date), date);
    else
        printf("%s%.*g", before, value == floor(value) && fabs(value) < 1e12 ? 12 : 6, value);
}

static void print_values(const json_t *columns, range alike)
{
    const json_t *first = json_array_get(columns, alike.begin);
    const json_t *levels = json_object_get(first, "levels");
    const char *kind = json_text_at(first, "kind"), *unit = json_text_at(first, "unit");
    bool is_date = strcmp(kind, "date") == 0, is_category = strcmp(kind, "category") == 0;
    bool may_be_missing = false;
    size_t width = 0;
    double least = INFINITY, greatest = -INFINITY;
    for (size_t i = alike.begin; i < alike.end; i++) {
        const json_t *c = json_array_get(columns, i), *ends = json_object_get(c, "range");
        width += count_at(c, "width");
        may_be_missing |= is_true_at(c, "may_be_missing");
        least = fmin(least, json_number_value(json_array_get(ends, 0)));
        greatest = fmax(greatest, json_number_value(json_array_get(ends, 1)));
    }
    if (width > 1)
        printf("%zu %ss", width, is_category ? "categorie" : kind);
    else
        fputs(kind, stdout);
    if (*unit && !is_date)
        printf(" in %s", name_shown(unit, WHOLE_NAME).text);
    if (json_is_array(json_object_get(first, "range"))) {
        print_value(", ", least, is_date);
        print_value(" to ", greatest, is_date);
    }
    if (is_category)
        printf(", %zu level%s", json_array_size(levels), plural(json_array_size(levels)));
    fputs(json_array_size(levels) ? ": " : "", stdout);
    print_texts(levels);
    puts(may_be_missing ? "; may be missing" : "");
}

static size_t widest_name(const json_t *columns)
{
    size_t widest = 0;
    for (range r = {0, 0}; r.end < json_array_size(columns);) {
        r = alike_from(columns, r.end);
        widest = size_max(widest, wrap_measure(span_of(name_of(columns, r).text)));
    }
    return size_min(widest, NAME_COLUMNS);
}

static void print_columns(const json_t *columns, const char *label, size_t name_width)
{
    for (range r = {0, 0}; r.end < json_array_size(columns);) {
        r = alike_from(columns, r.end);
        print_label(r.begin ? "" : label);
        name_print(stdout, name_of(columns, r).text, SIZE_MAX, name_width);
        fputs("  ", stdout);
        print_values(columns, r);
    }
}

static void print_outputs(const json_t *info)
{
    const json_t *outputs = json_object_get(info, "outputs");
    const char *task = json_text_at(info, "task");
    print_label("outputs");
    if (strcmp(task, "regression") == 0) {
        printf("regression: a value for each target, %s error bars\n",
               is_true_at(info, "error_bars") ? "with" : "without");
        return;
    }
    printf("%s: a probability for each of ", task);
    print_texts(outputs);
    putchar('\n');
}

static bool have_one_shape(const json_t *a, const json_t *b)
{
    return json_equal(json_object_get(a, "sizes"), json_object_get(b, "sizes")) &&
           strcmp(json_text_at(a, "activation"), json_text_at(b, "activation")) == 0 &&
           strcmp(json_text_at(a, "loss"), json_text_at(b, "loss")) == 0;
}

/* The networks of one recipe differ only in their folds, and share a line. */
static void print_networks(const json_t *networks)
{
    size_t count = json_array_size(networks);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const json_t *n = json_array_get(networks, first), *sizes = json_object_get(n, "sizes");
        double share = 0;
        for (; end < count && have_one_shape(n, json_array_get(networks, end)); end++)
            share += json_number_value(json_object_get(json_array_get(networks, end), "share"));
        print_label(first ? "" : count > 1 ? "networks" : "network");
        if (count > 1)
            printf("%zu of ", end - first);
        for (size_t i = 0; i < json_array_size(sizes); i++)
            printf("%s%.0f", i ? "-" : "", json_number_value(json_array_get(sizes, i)));
        if (json_array_size(sizes) > 2)
            printf(", %s", json_text_at(n, "activation"));
        printf(", %s loss", json_text_at(n, "loss"));
        if (count == 1)
            printf(", %zu weights\n", count_at(n, "weights"));
        else if (share > 0)
            printf(": %.0f%% of the prediction\n", 100 * share);
        else
            puts(": only for error bars");
    }
}

static void print_data(const json_t *info)
{
    const json_t *files = json_object_get(json_object_get(info, "settings"), "data");
    print_label("data");
    printf("%zu rows %s", count_at(info, "rows"), json_array_size(files) ? "of " : "from memory");
    print_texts(files);
    if (*json_text_at(info, "weight"))
        printf(", weighted by %s", name_shown(json_text_at(info, "weight"), WHOLE_NAME).text);
    puts(is_true_at(info, "fine_tuned") ? ", starting from an earlier model" : "");
}

static void print_setting(const json_t *value)
{
    if (json_is_number(value))
        print_value("", json_number_value(value), false);
    else if (json_is_array(value))
        print_texts(value);
    else if (json_is_string(value))
        fputs(name_shown(json_string_value(value), WHOLE_NAME).text, stdout);
    else
        fputs(json_is_true(value) ? "on" : "off", stdout);
}

/* The files and the columns have lines of their own. Trials are off in their winner's settings. */
static void print_settings(json_t *settings)
{
    const char *before = "";
    print_label("settings");
    for (void *i = json_object_iter(settings); i; i = json_object_iter_next(settings, i)) {
        const char *name = json_object_iter_key(i);
        if (!strcmp(name, "data") || !strcmp(name, "features") || !strcmp(name, "target") ||
            !strcmp(name, "trials"))
            continue;
        printf("%s%s ", before, name_shown(name, WHOLE_NAME).text);
        print_setting(json_object_iter_value(i));
        before = "; ";
    }
    putchar('\n');
}

static void print_metrics(const json_t *info)
{
    json_t *all = json_object_get(info, "metrics");
    json_t *validation = json_object_get(all, "validation"), *test = json_object_get(all, "test");
    if (json_is_object(validation)) {
        print_label("metrics");
        fputs(json_array_size(json_object_get(info, "networks")) > 1 ? "out of fold: "
                                                                     : "validation: ",
              stdout);
        metrics_print_line(stdout, validation);
    }
    if (json_is_object(test)) {
        print_label(json_is_object(validation) ? "" : "metrics");
        fputs("test: ", stdout);
        metrics_print_line(stdout, test);
    }
}

void info_print(json_t *info, const char *path)
{
    const json_t *inputs = json_object_get(info, "inputs");
    const json_t *targets = json_object_get(info, "targets");
    size_t name_width = size_max(widest_name(inputs), widest_name(targets));
    print_label("model");
    puts(path);
    print_columns(inputs, "inputs", name_width);
    print_columns(targets, "targets", name_width);
    print_outputs(info);
    print_networks(json_object_get(info, "networks"));
    print_label("written");
    if (!*json_text_at(info, "version")) {
        puts("by an older ffnn, which did not record how it was trained");
        return;
    }
    printf("%s, by ffnn %s%s\n", name_shown(json_text_at(info, "written"), WHOLE_NAME).text,
           name_shown(json_text_at(info, "version"), WHOLE_NAME).text,
           is_true_at(info, "finished") ? "" : ", when training had not finished");
    print_data(info);
    print_metrics(info);
    print_settings(json_object_get(info, "settings"));
}
