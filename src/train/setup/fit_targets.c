/* Fitting a model's outputs to its targets. */
#include "train/setup/fit_targets.h"

#include <math.h>
#include <string.h>

#include "train/setup/assignment.h"
#include "train/setup/ordinary.h"

/* How far, in deviations below a target's least value, softplus may have its floor; and how many
 * times a target's greatest size sigmoid and tanh reach. */
enum { SOFTPLUS_MARGIN = 10, BOUND_MARGIN = 4 };

static status choose_targets(const model *m, const char *option_name, const assignment *a,
                             bool *chosen)
{
    if (assignment_choose(a, &m->schema.targets, chosen))
        return STATUS_OK;
    return REFUSE("--%s names %s, and the targets are %s", option_name, a->name,
                  names_describe(&m->targets.labels, 10).text);
}

/* A kind with no name is for every target that no other item names. */
static status read_activations(model *m, const settings *s, activation **each)
{
    static const option kinds = {"output-activation", .type = OPTION_CHOICE,
                                 .choices = activation_names, .offered = OUTPUT_ACTIVATIONS};
    size_t count = m->targets.labels.count;
    bool *chosen = NULL, *is_named = NULL;
    TRY(ALLOCATE(&m->memory, *each, count));
    TRY(ALLOCATE(&m->memory, chosen, count));
    TRY(ALLOCATE(&m->memory, is_named, count));
    for (size_t item = 0; item < s->output_activation.count; item++) {
        assignment a = assignment_read(s->output_activation.items[item]);
        activation kind = ACTIVATION_IDENTITY;
        TRY(option_parse(&kinds, a.value, &kind));
        if (a.name[0])
            TRY(choose_targets(m, kinds.name, &a, chosen));
        if (s->loss.kind == LOSS_POISSON && kind == ACTIVATION_TANH)
            return REFUSE("--loss poisson needs positive outputs, which tanh does not give");
        for (size_t i = 0; i < count; i++) {
            (*each)[i] = (a.name[0] ? chosen[i] : !is_named[i]) ? kind : (*each)[i];
            is_named[i] |= a.name[0] && chosen[i];
        }
    }
    for (size_t i = 0; s->loss.kind == LOSS_POISSON && i < count; i++)
        (*each)[i] = (*each)[i] == ACTIVATION_IDENTITY ? ACTIVATION_EXP : (*each)[i];
    return STATUS_OK;
}

status fit_check_activations(model *m, const settings *s)
{
    activation *each = NULL;
    TRY(read_activations(m, s, &each));
    for (size_t i = 0; s->output_activation.count && i < m->targets.labels.count; i++)
        if (each[i] != objective_output(&m->objective, i))
            return REFUSE("--init-from keeps the model's --output-activation, which is %s for %s",
                          activation_names[objective_output(&m->objective, i)],
                          m->targets.labels.items[i]);
    return STATUS_OK;
}

bool loss_is_robust(loss_kind loss)
{
    return loss == LOSS_MAE || loss == LOSS_HUBER || loss == LOSS_QUANTILE;
}

/* A loss that finds the mean must answer to every value, so only a robust one leaves out strays. */
static value_summary summarise_target(const model *m, value_sample *sample, size_t target)
{
    size_t value = sample->statistics->input_count + target;
    return loss_is_robust(m->objective.loss) ? summary_of_ordinary(sample, value)
                                             : summary_of_all(sample->statistics, value);
}

static bool is_squashed(activation output)
{
    return output == ACTIVATION_SIGMOID || output == ACTIVATION_TANH;
}

/* A bounded output is scaled only in ways that keep it within its bounds. */
static void scale_target(scaling *to, size_t i, activation output, value_summary y)
{
    to->centre[i] = y.mean;
    to->spread[i] = y.deviation;
    if (y.deviation > 0 && output == ACTIVATION_SOFTPLUS)
        to->centre[i] = fmax(0, y.least - SOFTPLUS_MARGIN * y.deviation);
    if (y.deviation > 0 && is_squashed(output)) {
        to->centre[i] = 0;
        to->spread[i] = fmin(1, BOUND_MARGIN * fmax(-y.least, y.greatest));
    }
}

static bool scales_targets(const settings *s)
{
    return s->scale != SCALE_NONE && s->loss.kind != LOSS_POISSON;
}

status fit_regression_targets(model *m, const settings *s, const statistics *v)
{
    scaling *to = &m->targets.scaling;
    activation *each = NULL;
    value_sample sample;
    TRY(read_activations(m, s, &each));
    TRY(value_sample_allocate(&sample, v, &m->memory));
    m->objective = (objective){s->loss.kind, .output = each[0]};
    m->targets.holds_strays = scales_targets(s) && loss_is_robust(s->loss.kind);
    for (size_t i = 0; i < to->count; i++) {
        value_summary y = summarise_target(m, &sample, i);
        m->objective.outputs = each[i] != each[0] ? each : m->objective.outputs;
        to->transform[i] = v->transforms.transform[v->input_count + i];
        to->unit[i] = v->transforms.unit[v->input_count + i];
        if (scales_targets(s) || y.deviation == 0)
            scale_target(to, i, each[i], y);
    }
    scaling_prepare(to);
    return STATUS_OK;
}

static status read_weights(model *m, const settings *s, double *weights)
{
    size_t count = m->targets.labels.count;
    bool *chosen = NULL;
    double total = 0;
    TRY(ALLOCATE(&m->memory, chosen, count));
    for (size_t i = 0; i < count; i++)
        weights[i] = 1;
    for (size_t item = 0; item < s->target_weights.count; item++) {
        assignment a = assignment_read(s->target_weights.items[item]);
        double weight = 0;
        if (!a.name[0] || !number_parse(a.value, &weight) || weight < 0 || weight > 1e30)
            return REFUSE("--target-weights takes NAME=W, with W from 0 to 1e30, not '%s'",
                          s->target_weights.items[item]);
        TRY(choose_targets(m, "target-weights", &a, chosen));
        for (size_t i = 0; i < count; i++)
            weights[i] = chosen[i] ? weight : weights[i];
    }
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    if (total == 0)
        return REFUSE("--target-weights gives every target a weight of 0");
    for (size_t i = 0; i < count; i++)
        weights[i] *= (double)count / total;
    return STATUS_OK;
}

/* A squashed target cannot be stretched to a deviation of 1, so its weight makes up for that. */
static double squashed_weight(const model *m, value_sample *sample, size_t i)
{
    double deviation = summarise_target(m, sample, i).deviation * m->targets.scaling.factor[i];
    bool is_linear = m->objective.loss == LOSS_MAE || m->objective.loss == LOSS_QUANTILE;
    return deviation > 0 ? pow(fmax(deviation, 1e-6), is_linear ? -1 : -2) : 1;
}

status fit_target_weights(model *m, const settings *s, const statistics *v)
{
    size_t count = m->targets.labels.count;
    double *weights = NULL;
    value_sample sample;
    m->targets.holds_strays &= loss_is_robust(s->loss.kind);
    if (m->parameters && !s->target_weights.count)
        return STATUS_OK;
    TRY(ALLOCATE(&m->memory, weights, count));
    TRY(value_sample_allocate(&sample, v, &m->memory));
    TRY(read_weights(m, s, weights));
    m->weighs_targets = false;
    for (size_t i = 0; i < count; i++) {
        if (s->task == TASK_REGRESSION && count > 1 && scales_targets(s) &&
            is_squashed(objective_output(&m->objective, i)))
            weights[i] *= squashed_weight(m, &sample, i);
        m->weighs_targets |= weights[i] != 1;
    }
    m->objective.weights = m->weighs_targets ? weights : NULL;
    return STATUS_OK;
}

/* Units that are added start at zero, and all the others stay as they are. */
static status resize_last_layer(model *m)
{
    const network old = m->network;
    const float *from = m->parameters;
    size_t sizes[MOST_LAYERS + 1];
    for (size_t i = 0; i < old.layer_count; i++)
        sizes[i] = old.layers[i].inputs;
    sizes[old.layer_count] = model_last_units(m);
    m->network = network_shape(sizes, old.layer_count, old.activation, old.layer_norm);
    network_add_table(&m->network, old.table_rows);
    TRY(parameters_allocate(&m->network, &m->memory, &m->parameters));
    for (size_t i = 0; i < old.tensor_count; i++) {
        const tensor *was = &old.tensors[i], *is = &m->network.tensors[i];
        memcpy(m->parameters + is->offset, from + was->offset,
               size_min(was->rows, is->rows) * is->stride * sizeof *from);
    }
    pool_release(&m->memory, from);
    return STATUS_OK;
}

/* The reach comes from the rows, since not every target is scaled by its deviation. */
status fit_error_bars(model *m, const statistics *v)
{
    const scaling *targets = &m->targets.scaling;
    if (network_outputs(&m->network) != model_last_units(m))
        TRY(resize_last_layer(m));
    if (!model_learns_noise(m)) {
        m->bars = (error_bars){0};
        return STATUS_OK;
    }
    bool is_new = !m->parameters;
    if (!m->bars.exist)
        TRY(error_bars_allocate(&m->bars, &m->memory, &m->targets));
    error_bars_unscale(&m->bars, model_outputs(m));
    for (size_t i = 0; is_new && i < model_outputs(m); i++) {
        value_summary y = summary_of_all(v, v->input_count + i);
        m->bars.reach[i] = scaling_untransform(targets, i, y.mean + y.deviation) -
                           scaling_untransform(targets, i, y.mean - y.deviation);
    }
    return STATUS_OK;
}

void fit_even_noise(const model *m)
{
    range last = network_last_layer(&m->network)->tensors;
    for (const tensor *t = m->network.tensors + last.begin; t < m->network.tensors + last.end; t++)
        memset(m->parameters + t->offset + model_outputs(m) * t->stride, 0,
               (t->rows - model_outputs(m)) * t->stride * sizeof *m->parameters);
}

/* The z at which an output activation gives y, or 0 if there is none. */
static double invert_output(activation output, double y)
{
    double z = output == ACTIVATION_EXP        ? log(y)
               : output == ACTIVATION_SOFTPLUS ? y + log(-expm1(-y))
               : output == ACTIVATION_SIGMOID  ? log(y / (1 - y))
               : output == ACTIVATION_TANH     ? atanh(y)
                                               : y;
    return isfinite(z) ? z : 0;
}

status fit_last_biases(const model *m, const statistics *v)
{
    const scaling *targets = &m->targets.scaling;
    float *bias =
        m->parameters + network_offset(&m->network, m->network.layer_count - 1, TENSOR_BIAS);
    pool scratch = {0};
    value_sample sample;
    status s = value_sample_allocate(&sample, v, &scratch);
    for (size_t i = 0; !s && m->targets.task == TASK_REGRESSION && i < v->target_count; i++) {
        double mean = summarise_target(m, &sample, i).mean;
        bias[i] += (float)invert_output(objective_output(&m->objective, i),
                                        (mean - targets->centre[i]) * targets->factor[i]);
    }
    pool_free(&scratch);
    return s;
}
