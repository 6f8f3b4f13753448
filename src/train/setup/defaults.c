/* What the user leaves unset. */
#include "train/setup/defaults.h"

#include <math.h>

/* With fewer rows than this, none can be spared or second-guessed: they are all simply fitted. */
enum { SMALL_TABLE = 100 };

/* The rates are tuned for batches from this size up. */
enum { LEAST_BATCH = 32 };

typedef struct {
    const char *name, *value;
} preset_value;

// clang-format off
static const preset_value plain[] = {
    {"scale", "none"}, {"soft-clip", "off"}, {"bins", "0"}, {"dropout", "0"},
    {"activation", "relu"}, {"optimizer", "sgd"}, {"momentum", "0"}, {"betas", "0.9,0.999"},
    {"weight-decay", "0"}, {"schedule", "constant"}, {"warmup", "0"}, {"validation", "0"},
    {"label-smoothing", "0"}, {"sparsity", "0"}, {"average", "0"}, {0}};

static const preset_value surrogate[] = {
    {"scale", "standard"}, {"soft-clip", "off"}, {"bins", "0"}, {"dropout", "0"},
    {"hidden", "64,64,64"}, {"activation", "silu"}, {"optimizer", "muon"}, {"weight-decay", "0"},
    {"label-smoothing", "0"}, {"sparsity", "0"}, {"average", "0"}, {"schedule", "linear"}, {0}};

static const preset_value every_preset[] = {
    {"preset", "default"}, {"scale", "robust"}, {"activation", "relu"}, {"layer-norm", "off"},
    {"class-weight", "none"}, {"optimizer", "adamw"}, {"nesterov", "off"}, {"betas", "0.9,0.95"},
    {"schedule", "cosine"}, {"warmup", "0.05"}, {"patience", "0"},
    {"seed", "0"}, {"split-seed", "0"}, {"validate-every", "0"}, {"monitor", "loss"},
    {"average", "0.15"}, {"partial-targets", "on"}, {0}};
// clang-format on

static status suggest_all(settings *s, const preset_value *values)
{
    for (const preset_value *c = values; c->name; c++)
        TRY(settings_suggest(s, c->name, "%s", c->value));
    return STATUS_OK;
}

status defaults_before_reading(settings *s, const situation *run)
{
    size_t rows = run->rows->rows;
    if (s->preset != PRESET_DEFAULT)
        TRY(suggest_all(s, s->preset == PRESET_PLAIN ? plain : surrogate));
    TRY(suggest_all(s, every_preset));
    /* The clip is at three units, which means nothing until the inputs are scaled. */
    TRY(settings_suggest(s, "soft-clip", s->scale == SCALE_NONE ? "off" : "on"));
    if (s->optimiser == OPTIMISER_MUON)
        TRY(settings_suggest(s, "momentum", s->preset == PRESET_SURROGATE ? "0.985" : "0.95"));
    TRY(settings_suggest(s, "momentum", "0.9"));
    /* These targets are neither scaled nor bounded, and SGD's step grows with them. */
    bool unbounded = s->loss.kind == LOSS_POISSON;
    bool clips = unbounded && s->optimiser == OPTIMISER_SGD && s->preset != PRESET_PLAIN;
    TRY(settings_suggest(s, "clip-norm", clips ? "1" : "0"));
    double fraction =
        run->has_validation_source || rows < SMALL_TABLE ? 0 : fmin(0.1, 1e5 / (double)rows);
    return settings_suggest(s, "validation", "%.2g", fraction);
}

/* Many numbers side by side are pixels or a spectrum, which gain nothing from being binned. */
static bool is_signal(const columns *inputs)
{
    size_t numbers = 0;
    for (const column *c = inputs->items; c < inputs->items + inputs->count; c++) {
        if (column_is_image(c))
            return true;
        numbers += c->kind == COLUMN_NUMBER ? c->width : 0;
    }
    return numbers > 200;
}

static double within(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

static status suggest_length(settings *s, size_t train_rows, bool signal)
{
    double root = sqrt((double)train_rows);
    double batch = within(exp2(round(log2(signal ? root : 2 * root))), LEAST_BATCH, 1024);
    TRY(settings_suggest(s, "batch-size", "%.0f", batch));
    s->batch_size = size_min(s->batch_size, train_rows);
    double steps = s->preset == PRESET_SURROGATE ? within(200 * root, 10000, 100000)
                                                 : within((signal ? 18 : 25) * root, 1000, 30000);
    /* Those steps are for the usual batch. A smaller one gets the same epochs. A larger one gets
     * fewer steps, but not in proportion, since each is only somewhat better. */
    double larger = fmax(batch, (double)s->batch_size);
    double epochs = fmax(steps * sqrt(batch / larger), 500) / ceil((double)train_rows / larger);
    return settings_suggest(s, "epochs", "%.0f", fmax(epochs, 2));
}

static status suggest_rate(settings *s, const situation *run, size_t train_rows, bool signal)
{
    if (s->optimiser == OPTIMISER_SGD)
        return settings_suggest(s, "lr", "0.01");
    /* Every weight moves by about the rate, so a wider or deeper network needs a lower one. */
    size_t units = 0;
    for (size_t i = 0; i < s->hidden.count; i++)
        units += s->hidden.widths[i];
    double reach = s->preset == PRESET_SURROGATE ? 0.25 : signal ? 2 : 4;
    if (s->batch_size < size_min(train_rows, LEAST_BATCH))
        reach *= sqrt((double)s->batch_size / LEAST_BATCH);
    if (run->starts_from_model) /* the full rate would shake out what the model has learnt */
        reach /= 10;
    return settings_suggest(s, "lr", "%.2g", reach / (double)size_max(units, 256));
}

static bool one_class_dominates(const tally *classes)
{
    double total = 0, commonest = 0;
    for (const tally_entry *e = classes->entries; e < classes->entries + classes->count; e++) {
        total += e->weight;
        commonest = fmax(commonest, e->weight);
    }
    return commonest > 0.9 * total;
}

/* Smoothing is undone by calibration, which needs validation rows. And no calibration recovers a
 * probability that is smaller than the share which smoothing added to it. */
static bool smoothing_pays(const settings *s, const situation *run, const statistics *v)
{
    return s->task == TASK_CLASSIFICATION && (s->validation > 0 || run->has_validation_source) &&
           !one_class_dominates(&v->classes);
}

/* Regression gets no dropout, which would put a floor under the error on clean data. */
static status suggest_regularisation(settings *s, const situation *run, const statistics *v,
                                     bool signal)
{
    size_t train_rows = v->rows[ROW_TRAINS];
    bool drops = s->task != TASK_REGRESSION && train_rows >= SMALL_TABLE && s->hidden.count;
    bool adapts = s->optimiser != OPTIMISER_SGD;
    TRY(settings_suggest(s, "dropout", !drops ? "0" : signal ? "0.2" : "0.15"));
    /* Smoothing also blurs which wrong classes are likelier, which calibration cannot restore. */
    double smoothing = v->classes.count <= 2 ? 0.1 : signal ? 0.06 : 0.02;
    TRY(settings_suggest(s, "label-smoothing", "%g", smoothing_pays(s, run, v) ? smoothing : 0));
    TRY(settings_suggest(s, "weight-decay", adapts ? "0.05" : "0"));
    /* By chance alone, a weight's gradient over all rows is this share of that over one batch. */
    double chance = sqrt((double)s->batch_size / (double)train_rows);
    bool shrinks = s->optimiser == OPTIMISER_ADAMW && !signal && train_rows >= SMALL_TABLE;
    return settings_suggest(s, "sparsity", "%.2g", shrinks ? 0.35 * fmin(chance, 0.4) : 0);
}

status defaults_from_statistics(settings *s, const situation *run, const statistics *v)
{
    size_t train_rows = v->rows[ROW_TRAINS];
    bool signal = is_signal(&run->rows->schema->inputs), is_large = train_rows >= 10000;
    TRY(settings_suggest(s, "loss", s->task == TASK_REGRESSION ? "mse" : "cross-entropy"));
    TRY(settings_suggest(s, "hidden", signal ? "512,256" : is_large ? "256,256" : "128,128"));
    double bins = signal || train_rows < SMALL_TABLE ? 0 : fmin(sqrt((double)train_rows) / 3.5, 16);
    TRY(settings_suggest(s, "bins", "%.0f", bins));
    TRY(suggest_length(s, train_rows, signal));
    TRY(suggest_rate(s, run, train_rows, signal));
    return suggest_regularisation(s, run, v, signal);
}
