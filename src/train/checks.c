/* Refusals of rows that would give a wrong model or a wrong score. */
#include "train/checks.h"

#include <math.h>

static status check_logarithms(const census *c, const model *m)
{
    for (size_t v = 0; v < m->schema.inputs.width; v++) {
        double least = census_least(c, v);
        if (isfinite(least) && isnan(scaling_transform(&m->features.scaling, v, least)))
            return REFUSE("in %s, '%s' goes down to %.15g, which has no logarithm, and the model "
                          "takes its log: mend those rows, or train anew with --transform %s=asinh",
                          c->name, census_column(c, v)->name, least, census_column(c, v)->name);
    }
    return STATUS_OK;
}

static status check_counts(const census *c, const settings *s)
{
    for (size_t v = c->schema->inputs.width; s->loss.kind == LOSS_POISSON && v < c->width; v++)
        if (census_least(c, v) < 0)
            return REFUSE("--loss poisson is for counts, and in %s the target %s goes down to %g",
                          c->name, census_column(c, v)->name, census_least(c, v));
    return STATUS_OK;
}

/* `usual` is the share of rows that are blank in training too. */
static status check_inputs_are_usable(const census *c, double usual)
{
    if (c->blank_rows <= c->rows * (1 + usual) / 2)
        return STATUS_OK;
    return REFUSE("in %.0f of the %.0f rows of %s, every input is missing or a category unseen in "
                  "training: check that it has the training data's columns and spellings",
                  c->blank_rows, c->rows, c->name);
}

status check_training_rows(const census *rows, const settings *s, const model *start)
{
    TRY(census_refuse_markers(rows, NULL, &s->reading.not_missing));
    if (start) {
        TRY(check_logarithms(rows, start));
        TRY(check_inputs_are_usable(rows, 0));
    }
    if (rows->rows < 2 || s->preset == PRESET_PLAIN) /* which may be fitting just a bias */
        return STATUS_OK;
    for (size_t v = 0; v < rows->schema->inputs.width; v++)
        if (!census_is_constant(rows, v))
            return STATUS_OK;
    return REFUSE("every input column is constant, so there is nothing to learn from");
}

const char *option_against_bfgs(const settings *s)
{
    const struct {
        const char *name;
        bool is_against;
    } options[] = {
        {"dropout", s->dropout > 0},
        {"precision bf16", s->precision == PRECISION_BF16},
        {"lr", settings_has(s, "lr") && s->lr != 1},
        {"schedule", s->schedule != SCHEDULE_CONSTANT},
        {"warmup", s->warmup > 0},
        {"clip-norm", s->clip_norm > 0},
        {"sparsity", s->sparsity > 0},
        {"average", s->average > 0},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].is_against)
            return options[i].name;
    return NULL;
}

status check_bfgs_options(const settings *s)
{
    const char *name = s->optimiser == OPTIMISER_BFGS ? option_against_bfgs(s) : NULL;
    return name ? REFUSE("--%s does not go with --optimizer bfgs, which finds each step by "
                         "searching along the exact loss: leave one of them out",
                         name)
                : STATUS_OK;
}

status check_held_out_rows(const census *held, const census *training, const settings *s,
                           const model *m)
{
    TRY(census_refuse_markers(held, training, &s->reading.not_missing));
    TRY(check_logarithms(held, m));
    TRY(check_counts(held, s));
    return check_inputs_are_usable(held, training->blank_rows / training->rows);
}
