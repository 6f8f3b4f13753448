/* Writes predictions as the HDF5 datasets /prediction, and /probability or /std. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/sizes.h"
#include "evaluate/predictions_writer.h"
#include "store/table_writer.h"

typedef struct {
    size_t dataset;
    element_type type; /* an integer of 64 bits, float32, float64 or a string */
} kept_dataset;

/* A label or a kept value, as a number. */
typedef union {
    int64_t whole;
    uint64_t natural;
    double real;
} number_slot;

typedef struct {
    predictions base;
    table_writer *writer;
    names paths, groups; /* that are taken */
    size_t prediction, probability, deviation, number, fold;
    kept_dataset *kept;
    char *classes; /* each as /prediction stores it, in `class_size` bytes */
    size_t class_size;
    void *rows; /* room for any dataset's share of a write */
} hdf5_writer;

/* Labels are numbers only where that loses nothing of their spelling. */
static element_type type_of_labels(const names *labels)
{
    element_type type = ELEMENT_INT64;
    for (size_t i = 0; i < labels->count; i++) {
        double value = number_read_plain(span_of(labels->items[i]), '.');
        char spelled[NUMBER_SIZE];
        *number_write_exactly(spelled, value, false) = '\0';
        if (!(fabs(value) < 0x1p53) || strcmp(spelled, labels->items[i]) != 0)
            return ELEMENT_CHARS;
        type = value == rint(value) ? type : ELEMENT_FLOAT64;
    }
    return type;
}

static number_slot number_of(const char *text, element_type type)
{
    if (type == ELEMENT_FLOAT64)
        return (number_slot){.real = *text ? strtod(text, NULL) : NAN};
    return type == ELEMENT_INT64 ? (number_slot){.whole = strtoll(text, NULL, 10)}
                                 : (number_slot){.natural = strtoull(text, NULL, 10)};
}

static status add_classes(hdf5_writer *w)
{
    const names *labels = w->base.labels;
    element_type type = type_of_labels(labels);
    w->class_size = type == ELEMENT_CHARS ? 1 : sizeof(number_slot);
    for (size_t i = 0; type == ELEMENT_CHARS && i < labels->count; i++)
        w->class_size = size_max(w->class_size, strlen(labels->items[i]));
    TRY(ALLOCATE(&w->base.memory, w->classes, labels->count * w->class_size));
    for (size_t i = 0; i < labels->count; i++) {
        char *class = w->classes + i * w->class_size;
        number_slot number = number_of(labels->items[i], type);
        if (type == ELEMENT_CHARS)
            memcpy(class, labels->items[i], strlen(labels->items[i]));
        else
            memcpy(class, &number, sizeof number);
    }
    return type == ELEMENT_CHARS
               ? table_writer_add_chars(w->writer, "prediction", w->class_size, &w->prediction)
               : table_writer_add(w->writer, "prediction", type, (row_shape){0}, &w->prediction);
}

static status add_outputs(hdf5_writer *w)
{
    const predictions *p = &w->base;
    row_shape shape = {p->labels->count > 1, {p->labels->count}};
    TRY(table_writer_write_names(w->writer, "labels", p->labels));
    if (p->layout.has_folds) {
        TRY(table_writer_add(w->writer, "row", ELEMENT_INT64, (row_shape){0}, &w->number));
        TRY(table_writer_add(w->writer, "fold", ELEMENT_INT64, (row_shape){0}, &w->fold));
    }
    if (p->layout.has_deviations) {
        TRY(table_writer_add(w->writer, "std", ELEMENT_FLOAT64, shape, &w->deviation));
        TRY(names_add(&w->paths, "std"));
    }
    if (p->task == TASK_REGRESSION)
        return table_writer_add(w->writer, "prediction", ELEMENT_FLOAT64, shape, &w->prediction);
    TRY(table_writer_add(w->writer, "probability", ELEMENT_FLOAT32, shape, &w->probability));
    if (p->task == TASK_MULTILABEL)
        return table_writer_add(w->writer, "prediction", ELEMENT_UINT8, shape, &w->prediction);
    return add_classes(w);
}

/* Whether a dataset stands where this one needs a group. */
static bool is_below_dataset(const hdf5_writer *w, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        if (names_find_bytes(&w->paths, path, (size_t)(slash - path)) != NAME_ABSENT)
            return true;
    return false;
}

/* The slashes in a name make groups. Those that cannot, as in "a//b", become underscores. */
static status name_dataset(hdf5_writer *w, size_t k, const char **path)
{
    pool *memory = &w->base.memory;
    const char *name = dataset_kept_column(w->base.layout.source, k).name, *enclosed = NULL;
    TRY(pool_format(memory, &enclosed, "/%s/", name));
    TRY(pool_format(memory, path, "%s", strcmp(name, ".") == 0 ? "input_." : name));
    if (strstr(enclosed, "//") || strstr(enclosed, "/./"))
        for (char *slash = strchr(*path, '/'); slash; slash = strchr(slash, '/'))
            *slash = '_';
    while (names_find(&w->paths, *path) != NAME_ABSENT ||
           names_find(&w->groups, *path) != NAME_ABSENT || is_below_dataset(w, *path))
        TRY(pool_format(memory, path, "input_%s", *path));
    for (const char *slash = strchr(*path, '/'); slash; slash = strchr(slash + 1, '/'))
        TRY(names_add_bytes(&w->groups, *path, (size_t)(slash - *path)));
    return names_add(&w->paths, *path);
}

static status add_kept(hdf5_writer *w, size_t k)
{
    element_type type = dataset_kept_column(w->base.layout.source, k).type;
    if (type < ELEMENT_INT64)
        type = ELEMENT_INT64;
    if (type == ELEMENT_FLOAT16)
        type = ELEMENT_FLOAT32;
    w->kept[k].type = type;
    const char *name = NULL;
    TRY(name_dataset(w, k, &name));
    return table_writer_add(w->writer, name, type, (row_shape){0}, &w->kept[k].dataset);
}

static status hdf5_open(predictions *p)
{
    hdf5_writer *w = (hdf5_writer *)p;
    TRY(table_writer_create(p->layout.path, &predictions_format, &w->writer));
    TRY(add_outputs(w));
    names own = {.items = (char *[]){"prediction", "probability", "labels"}, .count = 3};
    TRY(names_add_all(&w->paths, &own));
    TRY(ALLOCATE(&p->memory, w->kept, p->layout.kept_count));
    for (size_t k = 0; k < p->layout.kept_count; k++)
        TRY(add_kept(w, k));
    size_t row_bytes = size_max(w->class_size, p->labels->count * sizeof(double));
    return pool_allocate(&p->memory, &w->rows, p->layout.most_rows, row_bytes);
}

typedef struct {
    dataset *source;
    size_t k;
} kept_texts;

static span kept_text(void *context, size_t row)
{
    const kept_texts *texts = context;
    return dataset_kept_text(texts->source, texts->k, row);
}

static status write_kept(hdf5_writer *w, size_t k, size_t count)
{
    kept_texts texts = {w->base.layout.source, k};
    if (w->kept[k].type == ELEMENT_STRING)
        return table_writer_append_texts(w->writer, w->kept[k].dataset, kept_text, &texts, count);
    number_slot *numbers = w->rows;
    for (size_t row = 0; row < count; row++) {
        span text = kept_text(&texts, row);
        char copy[NUMBER_SIZE];
        snprintf(copy, sizeof copy, "%.*s", (int)text.length, text.start);
        if (w->kept[k].type == ELEMENT_FLOAT32)
            ((float *)w->rows)[row] = (float)number_of(copy, ELEMENT_FLOAT64).real;
        else
            numbers[row] = number_of(copy, w->kept[k].type);
    }
    return table_writer_append(w->writer, w->kept[k].dataset, numbers, count);
}

static status write_decisions(hdf5_writer *w, const double *outputs, size_t count)
{
    size_t width = w->base.labels->count, size = w->class_size;
    char *decisions = w->rows;
    if (w->base.task == TASK_MULTILABEL)
        for (size_t i = 0; i < count * width; i++)
            decisions[i] = outputs[i] > 0.5;
    else
        for (size_t row = 0; row < count; row++)
            memcpy(decisions + row * size,
                   w->classes + likeliest_class(outputs + row * width, width) * size, size);
    return table_writer_append(w->writer, w->prediction, decisions, count);
}

static status hdf5_write(predictions *p, const double *outputs, size_t count)
{
    hdf5_writer *w = (hdf5_writer *)p;
    for (size_t k = 0; k < p->layout.kept_count; k++)
        TRY(write_kept(w, k, count));
    if (p->deviations)
        TRY(table_writer_append(w->writer, w->deviation, p->deviations, count));
    if (p->task == TASK_REGRESSION)
        return table_writer_append(w->writer, w->prediction, outputs, count);
    float *probabilities = w->rows;
    for (size_t i = 0; i < count * p->labels->count; i++)
        probabilities[i] = (float)outputs[i];
    TRY(table_writer_append(w->writer, w->probability, probabilities, count));
    return write_decisions(w, outputs, count);
}

status predictions_write_folds(predictions *p, const int64_t *numbers, const int64_t *folds,
                               size_t count)
{
    const hdf5_writer *w = (hdf5_writer *)p;
    TRY(table_writer_append(w->writer, w->number, numbers, count));
    return table_writer_append(w->writer, w->fold, folds, count);
}

static status hdf5_commit(predictions *p)
{
    return table_writer_commit(((hdf5_writer *)p)->writer);
}

static void hdf5_close(predictions *p)
{
    table_writer_close(((hdf5_writer *)p)->writer);
    names_free(&((hdf5_writer *)p)->paths);
    names_free(&((hdf5_writer *)p)->groups);
}

const predictions_writer hdf5_predictions = {sizeof(hdf5_writer), hdf5_open, hdf5_write,
                                             hdf5_commit, hdf5_close};
