/* A network's shape, first weights and stored form. */
#include "model/network.h"

#include <math.h>
#include <stdio.h>

#include "base/random.h"

const char *const activation_names[] = {"relu", "leaky-relu", "sigmoid",  "tanh",
                                        "gelu", "silu",       "identity", "softplus",
                                        "exp",  "softmax",    NULL};

size_t padded_stride(size_t columns)
{
    size_t stride = round_up(columns, PADDING);
    return stride % 128 ? stride : stride + PADDING;
}

static size_t reserve(network *n, size_t count)
{
    size_t offset = n->parameter_count;
    n->parameter_count += round_up(count, PADDING);
    return offset;
}

network network_shape(const size_t *sizes, size_t layer_count, activation a, bool layer_norm)
{
    network n = {.layer_count = layer_count,
                 .activation = a,
                 .layer_norm = layer_norm,
                 .unit_count = sizes[0]};
    for (size_t i = 0; i < layer_count; i++) {
        layer *l = &n.layers[i];
        *l = (layer){.inputs = sizes[i],
                     .outputs = sizes[i + 1],
                     .stride = padded_stride(sizes[i]),
                     .normalised = layer_norm && i + 1 < layer_count};
        l->weight = reserve(&n, l->outputs * l->stride);
        l->bias = reserve(&n, l->outputs);
        if (l->normalised) {
            l->gain = reserve(&n, l->outputs);
            l->shift = reserve(&n, l->outputs);
        }
        n.unit_count += l->outputs;
        n.weight_count += l->outputs * (l->inputs + (l->normalised ? 3 : 1));
    }
    return n;
}

void network_initialise(const network *n, float *parameters, uint64_t seed)
{
    for (size_t i = 0; i < n->layer_count; i++) {
        const layer *l = &n->layers[i];
        double bound = 1 / sqrt((double)l->inputs);
        uint64_t layer_key = random_at(random_key(seed, RANDOM_WEIGHTS), i);
        for (size_t row = 0; row < l->outputs; row++) {
            uint64_t key = random_at(layer_key, row);
            float *weights = parameters + l->weight + row * l->stride;
            for (size_t j = 0; j < l->inputs; j++)
                weights[j] = (float)(bound * (2 * random_unit(key, j) - 1));
            parameters[l->bias + row] = (float)(bound * (2 * random_unit(key, l->inputs) - 1));
            if (l->normalised)
                parameters[l->gain + row] = 1;
        }
    }
}

status network_exchange(const network *n, archive *a, const char *group, float *values)
{
    for (size_t i = 0; i < n->layer_count; i++) {
        const layer *l = &n->layers[i];
        char name[96];
        snprintf(name, sizeof name, "%s/%zu/weight", group, i);
        TRY(archive_matrix(a, name, values + l->weight, l->outputs, l->inputs, l->stride));
        const char *vectors[] = {"bias", "norm_weight", "norm_bias"};
        const size_t offsets[] = {l->bias, l->gain, l->shift};
        for (size_t v = 0; v < (l->normalised ? 3 : 1); v++) {
            snprintf(name, sizeof name, "%s/%zu/%s", group, i, vectors[v]);
            TRY(archive_floats(a, name, values + offsets[v], l->outputs));
        }
    }
    return STATUS_OK;
}
