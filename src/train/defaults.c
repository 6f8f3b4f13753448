/* What the user leaves unset. */
#include "train/defaults.h"

#include <math.h>

typedef struct {
    const char *name, *value;
} choice;

// clang-format off
static const choice plain[] = {
    {"scale", "none"}, {"soft-clip", "off"}, {"bins", "0"}, {"dropout", "0"},
    {"activation", "relu"}, {"optimizer", "sgd"}, {"momentum", "0"}, {"betas", "0.9,0.999"},
    {"weight-decay", "0"}, {"schedule", "constant"}, {"warmup", "0"}, {"validation", "0"},
    {"label-smoothing", "0"}, {0}};

static const choice surrogate[] = {
    {"scale", "standard"}, {"soft-clip", "off"}, {"bins", "0"}, {"dropout", "0"},
    {"hidden", "64,64,64"}, {"activation", "silu"}, {"optimizer", "muon"}, {"weight-decay", "0"},
    {0}};

static const choice every_preset[] = {
    {"preset", "default"}, {"scale", "robust"}, {"activation", "relu"}, {"layer-norm", "off"},
    {"class-weight", "none"}, {"optimizer", "adamw"}, {"nesterov", "off"}, {"betas", "0.9,0.95"},
    {"clip-norm", "0"}, {"schedule", "cosine"}, {"warmup", "0.05"}, {"patience", "0"},
    {"seed", "0"}, {"split-seed", "0"}, {"validate-every", "0"}, {"monitor", "loss"}, {0}};
// clang-format on

static status suggest_all(settings *s, const choice *choices)
{
    for (const choice *c = choices; c->name; c++)
        TRY(settings_suggest(s, c->name, "%s", c->value));
    return STATUS_OK;
}

status defaults_before_census(settings *s, size_t rows)
{
    if (s->preset != PRESET_DEFAULT)
        TRY(suggest_all(s, s->preset == PRESET_PLAIN ? plain : surrogate));
    TRY(suggest_all(s, every_preset));
    /* The clip is at three units, which means nothing until the inputs are scaled. */
    TRY(settings_suggest(s, "soft-clip", s->scale == SCALE_NONE ? "off" : "on"));
    TRY(settings_suggest(s, "momentum", s->optimizer == OPTIMIZER_MUON ? "0.95" : "0.9"));
    double fraction = s->validation_data || rows < 100 ? 0 : fmin(0.1, 1e5 / (double)rows);
    return settings_suggest(s, "validation", "%.2g", fraction);
}

status defaults_after_census(settings *s, const columns *inputs, size_t train_rows)
{
    (void)inputs;
    TRY(settings_suggest(s, "loss", s->task == TASK_REGRESSION ? "mse" : "cross-entropy"));
    TRY(settings_suggest(s, "hidden", "256,256,256"));
    TRY(settings_suggest(s, "bins", "0"));
    TRY(settings_suggest(s, "dropout", "0"));
    TRY(settings_suggest(s, "label-smoothing", "0"));
    TRY(settings_suggest(s, "weight-decay", "0"));
    TRY(settings_suggest(s, "batch-size", "256"));
    s->batch_size = size_min(s->batch_size, train_rows);
    TRY(settings_suggest(s, "lr", s->optimizer == OPTIMIZER_SGD ? "0.01" : "0.002"));
    return settings_suggest(s, "epochs", "%zu",
                            size_max(20, 1000 / divide_up(train_rows, s->batch_size)));
}
