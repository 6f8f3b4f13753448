/* Metrics for people. */
#include "cli/metrics_text.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/sizes.h"
#include "cli/listing.h"

enum { MOST_CLASSES_SHOWN = 20, MOST_TARGETS_SHOWN = 50, LONGEST_LABEL = 24, NUMBER_WIDTH = 4 };

/* Five digits; or just below 1, enough to show three digits of the gap, as in 0.9999877. */
static int digits_for(double value)
{
    return value > 0.99 && value < 1 ? (int)fmin(3 - ceil(log10(1 - value)), 15) : 5;
}

/* Over several targets, these mix their units, and so follow whichever is the largest. */
static bool mixes_units(json_t *metrics, const char *name)
{
    return json_object_get(metrics, "nrmse") &&
           (strcmp(name, "rmse") == 0 || strcmp(name, "mae") == 0 ||
            strcmp(name, "max_error") == 0);
}

static void print_numbers(FILE *out, json_t *metrics, bool is_line)
{
    const char *separator = "";
    for (void *i = json_object_iter(metrics); i; i = json_object_iter_next(metrics, i)) {
        const json_t *value = json_object_iter_value(i);
        const char *name = json_object_iter_key(i);
        double number = json_number_value(value);
        if ((!json_is_number(value) && !json_is_null(value)) ||
            (is_line && mixes_units(metrics, name)))
            continue;
        fprintf(out, "%s%-*s ", separator, is_line ? 0 : (int)strlen("balanced_accuracy"), name);
        if (json_is_null(value))
            fputs("undefined", out);
        else if (json_is_integer(value))
            fprintf(out, "%.0f", number);
        else
            fprintf(out, "%.*g", digits_for(number), number);
        separator = is_line ? ", " : "\n";
    }
    fputc('\n', out);
}

void metrics_print_line(FILE *out, json_t *metrics)
{
    print_numbers(out, metrics, true);
}

static size_t widest_cell(const json_t *confusion)
{
    size_t classes = json_array_size(confusion), widest = 0;
    for (size_t i = 0; i < classes * classes; i++) {
        const json_t *cell = json_array_get(json_array_get(confusion, i / classes), i % classes);
        widest = size_max(widest, (size_t)snprintf(NULL, 0, "%.7g", json_number_value(cell)));
    }
    return widest;
}

/* The rows are numbered, since labels are too long to head the columns. */
static void print_confusion_part(FILE *out, const json_t *labels, const json_t *confusion,
                                 range columns, size_t label_width)
{
    int width = (int)size_max(widest_cell(confusion), 2) + 1;
    fprintf(out, "%*s", (int)(NUMBER_WIDTH + label_width), "");
    for (size_t j = columns.begin; j < columns.end; j++)
        fprintf(out, " %*zu", width, j + 1);
    fputc('\n', out);
    for (size_t i = 0; i < json_array_size(labels); i++) {
        fprintf(out, "%*zu ", NUMBER_WIDTH - 1, i + 1);
        name_print(out, json_string_value(json_array_get(labels, i)), LONGEST_LABEL, label_width);
        for (size_t j = columns.begin; j < columns.end; j++)
            fprintf(out, " %*.7g", width,
                    json_number_value(json_array_get(json_array_get(confusion, i), j)));
        fputc('\n', out);
    }
}

/* Columns that do not fit go in another table below. */
static void print_confusion(FILE *out, const json_t *labels, const json_t *confusion)
{
    size_t classes = json_array_size(labels), width = 0;
    for (size_t i = 0; i < classes; i++) {
        shown_name label = name_shown(json_string_value(json_array_get(labels, i)), LONGEST_LABEL);
        width = size_max(width, wrap_measure(span_of(label.text)));
    }
    size_t fit = (CONSOLE_WIDTH - NUMBER_WIDTH - width) / (size_max(widest_cell(confusion), 2) + 2);
    fputs("\nconfusion: a row for each actual class, a column for each predicted one\n", out);
    for (size_t first = 0; first < classes; first += fit)
        print_confusion_part(out, labels, confusion, (range){first, size_min(first + fit, classes)},
                             width);
}

void metrics_print_table(FILE *out, json_t *metrics)
{
    print_numbers(out, metrics, false);
    const json_t *labels = json_object_get(metrics, "labels");
    if (labels && json_array_size(labels) <= MOST_CLASSES_SHOWN)
        print_confusion(out, labels, json_object_get(metrics, "confusion"));
    json_t *targets = json_object_get(metrics, "targets");
    if (json_object_size(targets) < 2 || json_object_size(targets) > MOST_TARGETS_SHOWN)
        return;
    fputc('\n', out);
    for (void *i = json_object_iter(targets); i; i = json_object_iter_next(targets, i)) {
        fprintf(out, "%s: ", name_shown(json_object_iter_key(i), SIZE_MAX).text);
        metrics_print_line(out, json_object_iter_value(i));
    }
}
