/* A network's structure: its layers, the operations that they are made of, and the table of its
 * parameters. network_shape is the one place that decides these. Whatever runs, trains, stores or
 * exports a network walks them. */
#pragma once

#include "base/memory.h"
#include "kernels/kernels.h"
#include "model/features/embedding.h"

enum { MOST_HIDDEN_LAYERS = 64, MOST_LAYERS = MOST_HIDDEN_LAYERS + 1, MOST_UNITS = 1 << 24 };

typedef enum { TENSOR_MATRIX, TENSOR_BIAS, TENSOR_GAIN, TENSOR_SHIFT, TENSOR_TABLE } tensor_role;

/* Some parameters, and where they lie in the flat array of all, or in any array laid out like it.
 * There is a row for each of the layer's outputs. All but a matrix are vectors, of one column.
 * The table is apart from the layers: it has a row for each embedding, and comes last. */
typedef struct {
    tensor_role role;
    size_t layer;
    size_t offset, rows, columns, stride;
} tensor;

typedef enum {
    OPERATION_DENSE,     /* z = matrix x inputs + bias */
    OPERATION_NORM,      /* layer norm, with a gain and a shift */
    OPERATION_ACTIVATION /* the network's, and in training dropout */
} operation_kind;

typedef struct {
    operation_kind kind;
    size_t layer;
    range tensors; /* its own, in the order in which its kind names them */
} operation;

/* A dense operation, and those that follow it up to the next. Its first tensor is its matrix. */
typedef struct {
    size_t inputs, outputs;
    range tensors, parameters;
} layer;

/* It ends at the last layer's z. What becomes of that is the model's `objective`. */
typedef struct {
    activation activation;
    bool layer_norm;
    size_t layer_count, operation_count, tensor_count;
    layer layers[MOST_LAYERS];
    operation operations[3 * MOST_LAYERS];
    tensor tensors[4 * MOST_LAYERS];
    size_t parameter_count; /* padding included, which stays zero */
    size_t unit_count;      /* inputs and every layer's outputs */
    size_t weight_count;    /* the layers', as a person would count them */
    size_t table_rows;
} network;

/* Indexed by `activation`, `operation_kind` and `tensor_role`. */
extern const char *const activation_names[], *const operation_names[], *const tensor_names[];

/* A bit for each activation that hidden layers may have, and that a regression's outputs may. */
enum {
    HIDDEN_ACTIVATIONS = 1 << ACTIVATION_RELU | 1 << ACTIVATION_LEAKY_RELU |
                         1 << ACTIVATION_SIGMOID | 1 << ACTIVATION_TANH | 1 << ACTIVATION_GELU |
                         1 << ACTIVATION_SILU,
    OUTPUT_ACTIVATIONS = 1 << ACTIVATION_IDENTITY | 1 << ACTIVATION_SIGMOID | 1 << ACTIVATION_TANH |
                         1 << ACTIVATION_SOFTPLUS
};

/* `sizes` has the inputs, each hidden width and the outputs: layer_count + 1 in all. */
network network_shape(const size_t *sizes, size_t layer_count, activation a, bool layer_norm);

/* Adds a table of embeddings, unless it would have no rows. They are the last of the inputs. */
void network_add_table(network *n, size_t rows);

/* The floats from one row of a matrix to the next, chosen so that rows share no cache sets. */
size_t padded_stride(size_t columns);

static inline const layer *network_last_layer(const network *n)
{
    return &n->layers[n->layer_count - 1];
}

/* Where the layers' parameters end, and the table starts if there is one. */
static inline size_t network_table_offset(const network *n)
{
    return network_last_layer(n)->parameters.end;
}

static inline size_t network_all_weights(const network *n)
{
    return n->weight_count + n->table_rows * EMBEDDING_WIDTH;
}

static inline bool tensor_is_vector(const tensor *t)
{
    return t->role != TENSOR_MATRIX && t->role != TENSOR_TABLE;
}

static inline size_t network_outputs(const network *n)
{
    return network_last_layer(n)->outputs;
}

/* Stage 0 has the inputs, and each further one a layer's outputs. */
static inline size_t network_stage_units(const network *n, size_t stage_index)
{
    return stage_index ? n->layers[stage_index - 1].outputs : n->layers[0].inputs;
}

static inline const tensor *network_matrix(const network *n, size_t layer_index)
{
    return &n->tensors[n->layers[layer_index].tensors.begin];
}

/* Where a layer's tensor of this role starts. The layer must have one. */
static inline size_t network_offset(const network *n, size_t layer_index, tensor_role role)
{
    const tensor *t = network_matrix(n, layer_index);
    while (t->role != role)
        t++;
    return t->offset;
}

/* A rectangle of a layer's matrix. It starts at multiples of PADDING. The block that has a row's
 * first column comes with that row of the layer's vectors. */
typedef struct {
    range rows, columns;
} weight_block;

static inline bool weight_block_has_vectors(weight_block b)
{
    return b.columns.begin == 0 && b.columns.end > 0;
}

static inline size_t weight_block_offset(const tensor *t, weight_block b)
{
    return t->offset + b.rows.begin * t->stride + b.columns.begin;
}
