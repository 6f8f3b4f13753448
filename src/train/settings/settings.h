/* Everything that a user can set for a training run. */
#pragma once

#include <jansson.h>

#include "evaluate/metrics.h"
#include "formats/text/options.h"
#include "model/model.h"

typedef enum { PRESET_DEFAULT, PRESET_SURROGATE, PRESET_PLAIN, PRESET_BEST } preset;
typedef enum { OPTIMISER_SGD, OPTIMISER_ADAMW, OPTIMISER_MUON, OPTIMISER_BFGS } optimiser_kind;
typedef enum {
    SCHEDULE_CONSTANT,
    SCHEDULE_COSINE,
    SCHEDULE_LINEAR,
    SCHEDULE_PLATEAU
} schedule_kind;
typedef enum { SCALE_ROBUST, SCALE_STANDARD, SCALE_NONE } scale_kind;
typedef enum { PRECISION_AUTO, PRECISION_FP32, PRECISION_BF16 } precision;
typedef enum { CLASS_WEIGHT_NONE, CLASS_WEIGHT_BALANCED } class_weight;

extern const char *const preset_names[], *const optimiser_names[], *const schedule_names[],
                                                                       *const precision_names[];

#define BATCH_ALL SIZE_MAX

enum { MOST_FOLDS = 100 };

typedef struct {
    size_t count, widths[MOST_HIDDEN_LAYERS];
} hidden_layers;

typedef struct {
    loss_kind kind;
    double quantile;
} loss_choice;

typedef enum { SPLIT_RANDOM, SPLIT_CONTENT, SPLIT_GROUP, SPLIT_LAST } split_kind;

extern const char *const split_names[];

typedef struct {
    split_kind kind;
    char column[512];   /* of the groups or the times, or empty */
    const char *reason; /* why this job chose it, or NULL; it is not stored */
} split_choice;

/* One of the two is set. */
typedef struct {
    double seconds;
    size_t steps;
} interval;

/* An option that has no value is zero. A stored run may lack any option, so zero must always mean
 * training as if the option did not exist. */
typedef struct {
    names chosen; /* the options that have a value, from whatever source */

    names data;
    data_options reading;
    preset preset;
    bool trials;
    names tries;
    task task;

    hidden_layers hidden;
    activation activation;
    names output_activation;
    bool layer_norm;
    double dropout;

    loss_choice loss;
    double label_smoothing;
    class_weight class_weight;
    names target_weights;
    bool partial_targets;

    optimiser_kind optimiser;
    double lr, momentum, betas[2], weight_decay, sparsity, average, clip_norm, warmup;
    double relative_decay;
    bool nesterov;
    schedule_kind schedule;

    size_t epochs, batch_size, patience, seed;
    size_t shuffle_block, shuffle_window;

    scale_kind scale;
    bool soft_clip;
    size_t bins;
    names transform;

    double validation;
    split_choice split;
    names validation_data, test_data;
    size_t folds, split_seed, validate_every;
    metric monitor;
    bool refit; /* if it has no value, the split decides */

    size_t threads;
    double memory; /* bytes */
    precision precision;
    isa isa;
    bool dry_run, quiet, progress;

    char *config, *out, *resume, *init_from;
    bool fresh;
    interval checkpoint_every;
    double time_limit;
    size_t stop_after;
} settings;

extern const option_group settings_groups[];

static inline bool settings_has(const settings *s, const char *name)
{
    return names_find(&s->chosen, name) != NAME_ABSENT;
}

/* The other presets are recipes of their own. */
static inline bool settings_follow_recipes(const settings *s)
{
    return s->preset == PRESET_DEFAULT || s->preset == PRESET_BEST;
}

/* A one-hot class is known whole or not at all. */
static inline bool settings_take_partial_targets(const settings *s)
{
    return s->partial_targets && !(settings_has(s, "task") && s->task == TASK_CLASSIFICATION);
}

/* Gives an option a value, written as on the command line, unless it has one. */
status settings_suggest(settings *s, const char *name, const char *format, ...) PRINTF_LIKE(3, 4);

/* Gives an option this value, whether or not it has one. */
status settings_override(settings *s, const char *name, const char *text);

/* Leaves an option with no value. */
status settings_forget(settings *s, const char *name);

/* As settings_suggest, for each member of a JSON object. */
status settings_suggest_json(settings *s, json_t *object);

/* A new object with the stored groups' options that have a value. */
json_t *settings_to_json(const settings *s);

/* A new value: the option's, as settings_to_json would give it. */
json_t *settings_value_to_json(const option *o, const void *field);

/* Mixes an option's value, or its having none, into a hash. */
uint64_t settings_hash_option(const settings *s, const option_group *g, const option *o,
                              uint64_t hash);

/* The copy needs freeing whatever happens. */
status settings_copy(settings *to, const settings *from);
void settings_free(settings *s);
