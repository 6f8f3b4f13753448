/* What the user leaves unset. */
#include "train/setup/defaults.h"

#include <math.h>

enum {
    FEWEST_TO_SPARE = 100, /* with fewer rows, the real run holds none out */
    LARGE_TO_FOLD = 10000, /* from here --preset best gains little by more than five folds */
    LEAST_BATCH = 32,      /* the rates are tuned for batches from this size up */
    MOST_BATCH = 4096,
    MOST_TABLE_BATCH = 8192,
    IMAGE_BATCH = 2048,
    MANY_IMAGES = 50000,
    EPOCH_STEPS = 450, /* a table's batch grows only while an epoch keeps this many steps */
    LARGE_TABLE = 30000,
    HUGE_TABLE = 300000,
    MOST_TO_REFIT = 10000, /* a surrogate with more rows misses those that validate too little */
    MANY_FOR_BFGS = 5000,
    BFGS_STEPS = 9000
};

/* A recipe may see this many rows in all, if that is more than the usual length gives. */
static const double MOST_ROWS_SEEN = 12e6;

/* BFGS takes fewer steps where they would see more rows than this. */
static const double BFGS_ROWS_SEEN = 2e9;

// clang-format off
static const option_value plain[] = {
    {"scale", "none"}, {"soft-clip", "off"}, {"bins", "0"}, {"dropout", "0"},
    {"activation", "relu"}, {"optimizer", "sgd"}, {"momentum", "0"}, {"betas", "0.9,0.999"},
    {"weight-decay", "0"}, {"schedule", "constant"}, {"warmup", "0"},
    {"label-smoothing", "0"}, {"sparsity", "0"}, {"average", "0"}, {"monitor", "loss"}, {0}};

static const option_value surrogate[] = {
    {"scale", "standard"}, {"soft-clip", "off"}, {"bins", "0"}, {"dropout", "0"},
    {"hidden", "64,64,64"}, {"activation", "silu"}, {"optimizer", "muon"}, {"weight-decay", "0"},
    {"label-smoothing", "0"}, {"sparsity", "0"}, {"average", "0"}, {"schedule", "linear"}, {0}};

static const option_value bfgs[] = {
    {"lr", "1"}, {"schedule", "constant"}, {"warmup", "0"}, {"clip-norm", "0"}, {"average", "0"},
    {"sparsity", "0"}, {"dropout", "0"}, {"label-smoothing", "0"}, {"batch-size", "all"},
    {"activation", "silu"}, {"bins", "0"}, {0}};

/* These go with the rule's own network, which has far fewer steps to learn in. */
static const option_value grown_for_images[] = {
    {"schedule", "linear"}, {"warmup", "0.2"}, {"weight-decay", "0.2"}, {"dropout", "0.1"}, {0}};

static const option_value before_reading[] = {
    {"preset", "default"}, {"split-seed", "0"}, {"partial-targets", "on"}, {0}};

static const option_value every_recipe[] = {
    {"scale", "robust"}, {"layer-norm", "off"}, {"class-weight", "none"}, {"optimizer", "adamw"},
    {"nesterov", "off"}, {"betas", "0.9,0.95"}, {"schedule", "cosine"}, {"warmup", "0.05"},
    {"patience", "0"}, {"seed", "0"}, {"validate-every", "0"}, {"average", "0.15"}, {0}};
// clang-format on

static status suggest_all(settings *s, const option_value *values)
{
    for (const option_value *v = values; v && v->name; v++)
        TRY(settings_suggest(s, v->name, "%s", v->value));
    return STATUS_OK;
}

status defaults_before_reading(settings *s, const situation *run)
{
    size_t rows = run->rows->rows;
    bool is_plain = s->preset == PRESET_PLAIN;
    TRY(suggest_all(s, before_reading));
    TRY(settings_suggest(s, "trials", is_plain || run->starts_from_model ? "off" : "on"));
    if (s->preset == PRESET_BEST)
        TRY(settings_suggest(s, "folds", "%d", rows < LARGE_TO_FOLD ? 8 : 5));
    bool holds_out =
        !is_plain && !s->folds && !run->has_validation_source && rows >= FEWEST_TO_SPARE;
    if (s->preset == PRESET_SURROGATE && s->trials && holds_out && rows <= MOST_TO_REFIT)
        TRY(settings_suggest(s, "refit", "on"));
    return settings_suggest(s, "validation", "%.2g", holds_out ? fmin(0.1, 1e5 / (double)rows) : 0);
}

/* All that the rules below go by. */
typedef struct {
    const situation *run;
    const recipe *recipe;
    effort effort;
    data_shape shape;
    bool grows; /* whether the same epochs are taken in fewer and larger steps */
} grounds;

/* On many rows AdamW learns classes as well from larger steps, which more ranks can share. A clean
 * regression needs all its steps, and so may a rate or a length of the user's. Images get twice the
 * rate, which was tuned with the rule's own network, schedule and warm-up. */
static bool may_grow_batch(const settings *s, const grounds *g)
{
    bool is_adamw = !settings_has(s, "optimizer") || s->optimiser == OPTIMISER_ADAMW;
    bool is_open =
        !settings_has(s, "batch-size") && !settings_has(s, "lr") && !settings_has(s, "epochs");
    bool many_images = g->shape == DATA_IMAGES && g->effort.rows >= MANY_IMAGES &&
                       !settings_has(s, "hidden") && !settings_has(s, "schedule") &&
                       !settings_has(s, "warmup");
    return s->task == TASK_CLASSIFICATION && is_adamw && is_open && settings_follow_recipes(s) &&
           !g->run->starts_from_model && (g->shape == DATA_TABLE || many_images);
}

static double within(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

static status suggest_network(settings *s, const grounds *g)
{
    size_t rows = g->effort.rows;
    bool is_table = g->shape == DATA_TABLE, has_classes = s->task != TASK_REGRESSION;
    const char *hidden = g->recipe->hidden[(rows >= LARGE_TABLE) + (rows >= HUGE_TABLE)];
    TRY(settings_suggest(s, "hidden", "%s",
                         hidden          ? hidden
                         : !is_table     ? "512,256"
                         : rows >= 10000 ? "256,256"
                                         : "128,128"));
    TRY(settings_suggest(s, "activation", is_table && has_classes ? "gelu" : "relu"));
    TRY(settings_suggest(s, "loss", has_classes ? "cross-entropy" : "mse"));
    /* The clip is at three units, which means nothing until the inputs are scaled. */
    TRY(settings_suggest(s, "soft-clip", s->scale == SCALE_NONE ? "off" : "on"));
    return settings_suggest(s, "bins", "%.0f", is_table ? fmin(sqrt((double)rows) / 3.5, 16) : 0);
}

/* The batch under `grows`, for one that would otherwise be `batch`. */
static double grow_batch(const grounds *g, double batch)
{
    if (g->shape == DATA_IMAGES)
        return IMAGE_BATCH;
    double grown = exp2(floor(log2((double)g->effort.rows / EPOCH_STEPS)));
    return within(grown, batch, MOST_TABLE_BATCH);
}

static status suggest_length(settings *s, const grounds *g)
{
    double rows = (double)g->effort.rows, root = sqrt(rows);
    bool is_table = g->shape == DATA_TABLE;
    double usual = within(exp2(round(log2(is_table ? 2 * root : root))), LEAST_BATCH, 1024);
    double batch = fmin(usual * g->recipe->batch, MOST_BATCH);
    if (g->grows)
        batch = grow_batch(g, batch);
    TRY(settings_suggest(s, "batch-size", "%.0f", batch));
    s->batch_size = size_min(s->batch_size, g->effort.rows);
    double steps = s->preset == PRESET_SURROGATE ? within(200 * root, 10000, 100000)
                                                 : within((is_table ? 25 : 22) * root, 1000, 30000);
    double length =
        fmin(g->recipe->length * g->effort.stretch, fmax(1, MOST_ROWS_SEEN / (steps * usual)));
    steps *= length * usual / batch;
    /* Those steps are for the recipe's batch. A smaller one gets the same epochs. A larger one gets
     * fewer steps, but not in proportion, since each is only somewhat better. */
    double larger = fmax(batch, (double)s->batch_size);
    double epochs = fmax(steps * sqrt(batch / larger), fmin(steps, 500)) / ceil(rows / larger);
    return settings_suggest(s, "epochs", "%.0f", fmax(epochs, 2));
}

/* These come before a preset's, which are for the other optimisers. */
static status suggest_for_bfgs(settings *s, const grounds *g)
{
    const recipe *r = g->recipe;
    double rows = (double)size_max(g->effort.rows, 1);
    double steps =
        fmin(BFGS_STEPS * r->length * g->effort.stretch, fmax(BFGS_ROWS_SEEN / rows, 1000));
    TRY(suggest_all(s, bfgs));
    TRY(settings_suggest(s, "hidden", "%s",
                         r->family == FAMILY_BFGS ? r->hidden[rows >= MANY_FOR_BFGS] : "24,24"));
    TRY(settings_suggest(s, "epochs", "%.0f", steps));
    TRY(settings_suggest(s, "patience", "%zu", size_max(s->epochs, BFGS_STEPS) / 3));
    /* With no decay, weights that no training row feels grow without bound, and make spikes between
     * the rows. Both kinds are a normal prior, which counts for less with more data. */
    size_t targets = s->task == TASK_CLASSIFICATION ? 1 : g->run->rows->schema->targets.width;
    double prior = s->preset == PRESET_PLAIN ? 0 : 1 / (rows * (double)targets);
    TRY(settings_suggest(s, "relative-decay", "%.2g", fmin(10 * prior, 0.01)));
    return settings_suggest(s, "weight-decay", "%.2g", s->task == TASK_REGRESSION ? 0 : prior);
}

static status suggest_update(settings *s, const grounds *g)
{
    bool is_muon = s->optimiser == OPTIMISER_MUON, is_sgd = s->optimiser == OPTIMISER_SGD;
    TRY(settings_suggest(s, "momentum",
                         !is_muon                        ? "0.9"
                         : s->preset == PRESET_SURROGATE ? "0.985"
                                                         : "0.95"));
    /* Counts are neither scaled nor bounded, and SGD's step grows with them. It also grows as a
     * learnt noise shrinks. */
    bool clips = (s->loss.kind == LOSS_POISSON || s->loss.kind == LOSS_GAUSSIAN) && is_sgd &&
                 s->preset != PRESET_PLAIN;
    TRY(settings_suggest(s, "clip-norm", clips ? "1" : "0"));
    if (is_sgd)
        return settings_suggest(s, "lr", "0.01");
    /* Every weight moves by about the rate, so a wider or deeper network needs a lower one. */
    size_t units = 0;
    for (size_t i = 0; i < s->hidden.count; i++)
        units += s->hidden.widths[i];
    bool is_bold = units == 0 || (is_muon && g->recipe->batch > 1);
    double reach = s->preset == PRESET_SURROGATE        ? 0.25
                   : is_bold                            ? 8
                   : g->shape == DATA_TABLE || g->grows ? 4
                                                        : 2;
    if (s->batch_size < size_min(g->effort.rows, LEAST_BATCH))
        reach *= sqrt((double)s->batch_size / LEAST_BATCH);
    if (g->run->starts_from_model) /* the full rate would shake out what the model has learnt */
        reach /= 10;
    return settings_suggest(s, "lr", "%.2g", reach / (double)size_max(units, 256));
}

/* Smoothing puts a floor under every probability. This much leaves the floor below what the rows
 * can measure, and far below the rarest class's share. */
static double choose_smoothing(const tally *classes, size_t rows)
{
    double total = 0, rarest = INFINITY;
    for (const tally_entry *e = classes->entries; e < classes->entries + classes->count; e++) {
        total += e->weight;
        rarest = e->weight > 0 ? fmin(rarest, e->weight) : rarest;
    }
    double balance = total > 0 ? fmin(1, 4 * (double)classes->count * rarest / total) : 0;
    return fmin(0.1, 60 / (double)rows) * balance;
}

/* Regression gets no dropout, which would put a floor under the error on clean data. */
static status suggest_regularisation(settings *s, const grounds *g, const statistics *v)
{
    size_t rows = g->effort.rows;
    bool drops = s->task != TASK_REGRESSION && s->hidden.count,
         classifies = s->task == TASK_CLASSIFICATION;
    TRY(settings_suggest(s, "dropout", !drops ? "0" : g->shape == DATA_TABLE ? "0.05" : "0.2"));
    TRY(settings_suggest(s, "label-smoothing", "%.2g",
                         classifies ? choose_smoothing(&v->classes, rows) : 0));
    TRY(settings_suggest(s, "weight-decay", s->optimiser == OPTIMISER_SGD ? "0" : "0.05"));
    /* Images go on gaining accuracy while their loss rises, and calibration mends the loss. */
    bool seeks_accuracy = g->shape == DATA_IMAGES && classifies && s->label_smoothing > 0 &&
                          s->class_weight == CLASS_WEIGHT_NONE && v->rows[ROW_VALIDATES] >= 2000;
    TRY(settings_suggest(s, "monitor", seeks_accuracy ? "accuracy" : "loss"));
    if (s->optimiser == OPTIMISER_MUON)
        return settings_suggest(s, "sparsity", "%g", g->recipe->muon_sparsity);
    /* By chance alone, a weight's gradient over all rows is this share of that over one batch. */
    double chance = sqrt((double)s->batch_size / (double)rows);
    bool shrinks = s->optimiser == OPTIMISER_ADAMW && (g->shape == DATA_TABLE || !s->hidden.count);
    return settings_suggest(s, "sparsity", "%.2g", shrinks ? 0.35 * fmin(chance, 0.4) : 0);
}

status defaults_follow_recipe(settings *s, const situation *run, const statistics *v,
                              const recipe *r, effort e)
{
    grounds g = {run, r, e, recipe_data_shape(&run->rows->schema->inputs), false};
    if (r->family == FAMILY_BFGS)
        TRY(settings_suggest(s, "optimizer", "bfgs"));
    if (s->optimiser == OPTIMISER_BFGS)
        TRY(suggest_for_bfgs(s, &g));
    if (!settings_follow_recipes(s))
        TRY(suggest_all(s, s->preset == PRESET_PLAIN ? plain : surrogate));
    TRY(suggest_all(s, r->options));
    g.grows = may_grow_batch(s, &g);
    if (g.grows && g.shape == DATA_IMAGES)
        TRY(suggest_all(s, grown_for_images));
    TRY(suggest_all(s, every_recipe));
    TRY(suggest_network(s, &g));
    TRY(suggest_length(s, &g));
    TRY(suggest_update(s, &g));
    return suggest_regularisation(s, &g, v);
}

status defaults_from_statistics(settings *s, const situation *run, const statistics *v)
{
    return defaults_follow_recipe(s, run, v, usual_recipe,
                                  (effort){v->rows[ROW_TRAINS], 1 / usual_recipe->length});
}
