/* All that training changes. With the settings and the rows, it is enough to go on from. */
#pragma once

#include "store/json.h"
#include "train/step/step.h"

typedef enum {
    TIME_TOTAL,
    TIME_LOAD,
    TIME_COMPUTE,
    TIME_ALLREDUCE,
    TIME_WAITING,
    TIME_VALIDATION,
    TIME_IO,
    TIME_TRIALS,
    TIME_KINDS /* a checkpoint stores them in this order, so a new one goes last */
} time_kind;

extern const char *const time_names[TIME_KINDS];

/* What a state held when the trainer was given it. */
typedef enum {
    ORIGIN_NOTHING, /* the trainer makes a new model */
    ORIGIN_MODEL,   /* a model to start a new run from */
    ORIGIN_RUN      /* all of an earlier run, which goes on with its own settings */
} state_origin;

/* A zeroed state is empty. */
typedef struct {
    state_origin origin;
    model model; /* with the current weights */
    bf16_layers bf16_layers;
    /* Rows of weight zero take no place in a batch, no held-out file is trained on, and a plateau
     * cannot begin in the warm-up. It is false only for a run that ffnn 0.1.0 began, which must
     * resume as it would have there. */
    bool has_version_2_rules;

    pool memory;
    bfgs_state bfgs;
    /* Laid out like the parameters, and NULL where a run has no use for one. */
    float *kept[KEPT_KINDS];
    float *best;       /* as of the best validation */
    float *calibrated; /* `best`, with its last layer multiplied by `calibration` */

    position position;
    size_t recorded_step;   /* of the last record */
    size_t best_step;       /* 0 until there is a record, and while the starting model is best */
    double best_score;      /* lower is better */
    size_t stale;           /* records since an improvement, or since the rate last halved */
    size_t halvings;        /* of the rate */
    double calibration;     /* 0 for none */
    size_t refit_step;      /* at which it began to learn from the validation rows, or 0 */
    size_t validated_steps; /* that were planned before that */
    bool finished;

    /* From metrics_to_json, or NULL: of `best` and `calibrated` on the validation rows, and of the
     * finished model on the test rows. */
    json_t *best_metrics, *calibrated_metrics, *test_metrics;

    double samples, seconds[TIME_KINDS];
} train_state;

/* The model as it stands: the weights, or their average. */
const float *state_current_parameters(const train_state *s);

/* The best model; with no validation so far, or in a refit, the current one. */
const float *state_best_parameters(const train_state *s);

/* Whether that best model was chosen on validation rows. */
static inline bool state_has_validated(const train_state *s)
{
    return s->best && (s->best_step || s->best_metrics);
}

/* Its metrics on them, or NULL. */
static inline json_t *state_validation_metrics(const train_state *s)
{
    return s->calibrated_metrics ? s->calibrated_metrics : s->best_metrics;
}

/* Frees the arrays that a run with these settings has no use for. A stored state may have some. */
void state_drop_unused(train_state *s, const settings *chosen, bool validates);

/* Makes `calibrated`, if the state has a factor. */
status state_calibrate(train_state *s);

/* The same from `best`, which in a refit is the last model that validation can judge. */
status state_calibrate_validated(train_state *s);

/* Keeps only a finished state's results: the final parameters as its model's, and in `best` the
 * last ones that validation judged. It cannot go on afterwards. */
status state_settle(train_state *s);

/* Takes back what finishing did, so that the run can go on. */
void state_reopen(train_state *s);

double state_samples_per_second(const train_state *s);
void state_free(train_state *s);
