/* A network's structure. */
#include "model/net/network.h"

const char *const activation_names[] = {"identity", "relu",    "leaky-relu", "sigmoid",
                                        "tanh",     "gelu",    "silu",       "softplus",
                                        "exp",      "softmax", NULL};
const char *const operation_names[] = {"dense", "norm", "activation", NULL};
const char *const tensor_names[] = {"weight",    "bias",       "norm_weight",
                                    "norm_bias", "embeddings", NULL};

size_t padded_stride(size_t columns)
{
    size_t stride = round_up(columns, PADDING);
    return stride % 128 ? stride : stride + PADDING;
}

static void add_layer(network *n, size_t inputs, size_t outputs)
{
    n->layers[n->layer_count++] = (layer){inputs, outputs, .tensors.begin = n->tensor_count,
                                          .parameters.begin = n->parameter_count};
    n->unit_count += outputs;
}

/* To the latest layer. */
static void add_operation(network *n, operation_kind kind)
{
    n->operations[n->operation_count++] =
        (operation){kind, n->layer_count - 1, {n->tensor_count, n->tensor_count}};
}

/* To the latest operation. */
static void add_tensor(network *n, tensor_role role)
{
    layer *l = &n->layers[n->layer_count - 1];
    size_t columns = role == TENSOR_MATRIX ? l->inputs : 1;
    size_t stride = role == TENSOR_MATRIX ? padded_stride(columns) : 1;
    n->tensors[n->tensor_count++] =
        (tensor){role, n->layer_count - 1, n->parameter_count, l->outputs, columns, stride};
    n->weight_count += l->outputs * columns;
    l->parameters.end = n->parameter_count += round_up(l->outputs * stride, PADDING);
    l->tensors.end = n->operations[n->operation_count - 1].tensors.end = n->tensor_count;
}

network network_shape(const size_t *sizes, size_t layer_count, activation a, bool layer_norm)
{
    network n = {.activation = a, .layer_norm = layer_norm, .unit_count = sizes[0]};
    for (size_t i = 0; i < layer_count; i++) {
        add_layer(&n, sizes[i], sizes[i + 1]);
        add_operation(&n, OPERATION_DENSE);
        add_tensor(&n, TENSOR_MATRIX);
        add_tensor(&n, TENSOR_BIAS);
        if (i + 1 == layer_count)
            break;
        if (layer_norm) {
            add_operation(&n, OPERATION_NORM);
            add_tensor(&n, TENSOR_GAIN);
            add_tensor(&n, TENSOR_SHIFT);
        }
        add_operation(&n, OPERATION_ACTIVATION);
    }
    return n;
}

void network_add_table(network *n, size_t rows)
{
    if (rows == 0)
        return;
    n->tensors[n->tensor_count++] =
        (tensor){TENSOR_TABLE, 0, n->parameter_count, rows, EMBEDDING_WIDTH, EMBEDDING_WIDTH};
    n->table_rows = rows;
    n->parameter_count += rows * EMBEDDING_WIDTH;
}
