/* What a model records of how it came to be. */
#include "learn/provenance.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    json_t *settings, *validation, *test;
    size_t rows; /* that the weights have learnt from */
    bool is_finished, is_fine_tuned;
} facts;

/* A new value: a path, or a list of them, with the folders taken off. */
static json_t *without_folders(const json_t *paths)
{
    if (json_is_string(paths)) {
        const char *path = json_string_value(paths), *slash = strrchr(path, '/');
        return json_string(slash ? slash + 1 : path);
    }
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(paths); i++)
        json_array_append_new(list, without_folders(json_array_get(paths, i)));
    return list;
}

/* A model is passed on to other people, who have no business with its maker's folders. */
static json_t *public_settings(json_t *stored)
{
    json_t *copy = json_copy(stored);
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name; o++)
            if (o->names_files && json_object_get(stored, o->name))
                json_object_set_new(copy, o->name,
                                    without_folders(json_object_get(stored, o->name)));
    return copy;
}

/* A confusion matrix can be larger than the network. */
static json_t *brief_metrics(json_t *metrics)
{
    json_t *copy = json_copy(metrics);
    json_object_del(copy, "labels");
    json_object_del(copy, "confusion");
    return copy;
}

static json_t *time_now(void)
{
    char text[32] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){time(NULL)}, &parts))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return json_string(text);
}

static status note(model *m, const facts *f)
{
    // clang-format off
    json_t *all = json_pack("{s:s, s:o, s:b, s:b, s:I, s:o, s:{s:o?, s:o?}}",
        "version", FFNN_VERSION,
        "written", time_now(),
        "finished", f->is_finished,
        "fine_tuned", f->is_fine_tuned,
        "rows", (json_int_t)f->rows,
        "settings", public_settings(f->settings),
        "metrics", "validation", brief_metrics(f->validation), "test", brief_metrics(f->test));
    // clang-format on
    pool_release(&m->memory, m->provenance);
    m->provenance = NULL;
    return json_to_text(all, JSON_FOR_PEOPLE, &m->memory, &m->provenance);
}

static facts facts_of(const trainer *t, json_t *stored, bool is_fine_tuned)
{
    return (facts){stored,
                   .rows = t->state->refit_step ? t->plan.order.rows : plan_training_rows(&t->plan),
                   .is_finished = t->state->finished, .is_fine_tuned = is_fine_tuned};
}

status provenance_note_network(const trainer *t, json_t *stored, bool is_fine_tuned)
{
    facts f = facts_of(t, stored, is_fine_tuned);
    f.validation = state_validation_metrics(t->state);
    f.test = t->state->test_metrics;
    return note(&t->state->model, &f);
}

status provenance_note_checkpoint(const trainer *t, json_t *stored, bool is_fine_tuned)
{
    facts f = facts_of(t, stored, is_fine_tuned);
    return note(&t->state->model, &f);
}

status provenance_note_folds(fold_results *made, const trainer *t, json_t *stored,
                             bool is_fine_tuned)
{
    size_t rows = plan_training_rows(&t->plan) + t->plan.validation_rows;
    return note(&made->model, &(facts){stored, made->validation, made->test, rows,
                                       .is_finished = true, .is_fine_tuned = is_fine_tuned});
}
