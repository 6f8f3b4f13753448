/* A whole model: raw rows in, the target's units or labels out. And its file. */
#pragma once

#include "model/features/row_layout.h"
#include "model/net/parameters.h"

#define MODEL_FILE "model.h5"

/* A zeroed model is empty. */
typedef struct {
    pool memory;
    schema schema;
    const char *weight_name; /* the column that weighted the training rows, or NULL */
    names training;          /* settings that a run which starts from it keeps, as "name=value" */
    featuriser features;
    network network;
    objective objective; /* without label smoothing, which belongs to training */
    bool weighs_targets; /* whether the objective has weights */
    target_coder targets;
    float *parameters;
} model;

/* Indexed by `loss_kind`. */
extern const char *const loss_names[];

static inline row_layout model_row_layout(const model *m, bool is_weighted)
{
    return row_layout_of(&m->features, &m->targets, is_weighted);
}

/* The file that `path` means: itself, or the model in a run folder. It belongs to `memory`. */
status model_locate(pool *memory, const char *path, const char **file);

/* Loads a model file, a checkpoint's current weights, or a run folder's best model.
 * Call model_free whether or not it succeeds. */
status model_load(model *m, const char *path);
status model_load_image(model *m, const byte_buffer *image, const char *path);

/* Writes the model, with these parameters in place of its own. */
status model_save(const model *m, const float *parameters, const char *path);

/* Writes or reads a model within an archive. */
status model_exchange(model *m, archive *a);
void model_free(model *m);
