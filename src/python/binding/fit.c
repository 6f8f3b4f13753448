/* Training on frames, as ffnn_train does on files. */
#include "cli/train/advice.h"
#include "convert/convert_frame.h"
#include "learn/train.h"
#include "python/binding/keywords.h"
#include "run/column_review.h"
#include "run/origin.h"

typedef struct {
    call *call;
    const char *options;
    frame *rows, *validation, *test; /* the last two may be NULL */
    byte_buffer start;

    settings settings;
    names typed;
    model first; /* that `start` holds */
    dataset *data, *validation_data, *test_data;
    communicator ranks;
    progress progress;
    trained result;
    pool memory;
} fitting;

static stop_reason stop_requested(void *context)
{
    return ((const call *)context)->stops ? STOP_SIGNAL : STOP_NONE;
}

static void pass_on(void *context, const event *e)
{
    call_say(context, e->kind == EVENT_WARNING ? SAID_WARNING : SAID_NOTE, e->text);
}

/* ffnn_train counts these in its plan, which a fit does not print. Missing words have a warning
 * of their own. */
static void warn_of_missing_targets(const briefing *b, const observer *to)
{
    size_t rows = b->statistics->rows[ROW_UNLABELLED] - b->statistics->weightless_rows;
    if (rows && b->columns->schema.targets.items->kind != COLUMN_CATEGORY)
        observer_say(to, EVENT_WARNING, "%zu of the rows lack a target, and are left out", rows);
}

static void advise(void *context, const trainer *t, const fold_run *folds)
{
    const fitting *f = context;
    const briefing b = {.plan = &t->plan,
                        .state = t->state,
                        .statistics = &t->statistics,
                        .validation = &t->validation,
                        .test = &t->test,
                        .columns = dataset_scan(f->data),
                        .machine = &t->at.machine,
                        .ranks = 1,
                        .typed = &f->typed,
                        .inherits_model = f->start.bytes != NULL,
                        .roster = folds ? folds->roster : NULL,
                        .are_side_by_side = folds && folds->is_small};
    const observer to = {pass_on, f->call};
    warn_of_missing_targets(&b, &to);
    advice_give(&b, &to);
}

/* With `wanted`, as those columns; otherwise they are chosen. */
static status open_frame(fitting *f, frame *given, const schema *wanted, const char *weight,
                         dataset **opened)
{
    data_options *options = &f->settings.reading;
    const names paths = {.items = (char *[]){(char *)given->name}, .count = 1};
    options->frame = given;
    if (!wanted) {
        TRY(convert_frame_in_place(options, &f->progress, &f->memory));
        return dataset_open(&paths, options, &f->progress, opened);
    }
    TRY(dataset_open_as(&paths, options, wanted, weight, opened));
    return dataset_count_rows(*opened);
}

static status open_held_out(fitting *f, frame *given, const char *option_name, dataset **opened)
{
    const row_source *rows = dataset_source(f->data);
    if (!given)
        return STATUS_OK;
    TRY(settings_suggest(&f->settings, option_name, "%s", given->name));
    TRY(open_frame(f, given, rows->schema, rows->weight_name, opened));
    if (f->settings.task == TASK_CLASSIFICATION)
        dataset_accept_new_labels(*opened);
    return STATUS_OK;
}

static status open_rows(fitting *f)
{
    settings *s = &f->settings;
    const bool inherits = f->start.bytes != NULL;
    if (inherits) {
        TRY(model_load_image(&f->first, &f->start, "the model"));
        TRY(origin_inherit(s, &f->first, "the model"));
    }
    if (f->validation) /* which decides whether the review looks for a split */
        TRY(settings_suggest(s, "validation-data", "%s", f->validation->name));
    TRY(open_frame(f, f->rows, inherits ? &f->first.schema : NULL, f->first.weight_name, &f->data));
    json_t *left_out = json_object();
    status reviewed = column_review(f->data, s, &f->ranks, inherits, left_out);
    json_decref(left_out);
    TRY(reviewed);
    return column_review_bind_split(f->data, s);
}

static status fit(void *context)
{
    fitting *f = context;
    TRY(keywords_read(&f->settings, f->options));
    TRY(names_add_all(&f->typed, &f->settings.chosen));
    TRY(open_rows(f));
    TRY(open_held_out(f, f->validation, "validation-data", &f->validation_data));
    TRY(open_held_out(f, f->test, "test-data", &f->test_data));
    const problem data = {dataset_source(f->data), dataset_source(f->validation_data),
                          dataset_source(f->test_data), .needs_checks = true};
    TRY(train_model(&data, &f->settings, &f->ranks,
                    &(train_extras){&f->progress, advise, f, f->start}, &f->result));
    byte_buffer image;
    TRY(model_save_image(&f->result.model, NULL, &f->memory, &image));
    f->call->hear(SAID_RESULT, image.bytes, image.size, 0);
    return STATUS_OK;
}

/* `options` is a JSON object, and `start` a model's file or NULL. The result is a model's file. */
FFNN_API status ffnn_python_fit(call *c, const char *options, frame *rows, frame *validation,
                                frame *test, char *start, size_t start_size)
{
    fitting f = {c,
                 options,
                 rows,
                 validation,
                 test,
                 {start, start_size},
                 .ranks = communicator_alone((stop_source){stop_requested, c}),
                 .progress = call_progress(c)};
    status s = call_run(c, fit, &f);
    trained_free(&f.result);
    dataset_close(f.data);
    dataset_close(f.validation_data);
    dataset_close(f.test_data);
    model_free(&f.first);
    names_free(&f.typed);
    settings_free(&f.settings);
    pool_free(&f.memory);
    return s;
}
