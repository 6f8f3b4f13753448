/* A whole model: raw rows in, the target's units or labels out. And its file. */
#pragma once

#include "model/error_bars.h"
#include "model/features/row_layout.h"
#include "model/net/parameters.h"

#define MODEL_FILE "model.h5"

enum { MOST_MEMBERS = 4096 };

/* A zeroed model is empty. */
typedef struct model {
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
    error_bars bars;
    const char *provenance; /* JSON on how it came to be (learn/provenance.h), or NULL */

    /* A model of several networks (model/ensemble.h). A single network has no members. */
    struct model *members;
    double *shares, *noise_shares;
    size_t member_count;
    bool borrows_columns; /* its schema, labels and weight's name belong to another model */
} model;

/* Values in a row's result. */
static inline size_t model_outputs(const model *m)
{
    return m->targets.labels.count;
}

static inline bool model_learns_noise(const model *m)
{
    return m->objective.loss == LOSS_GAUSSIAN;
}

/* The width of a single network's last layer. */
static inline size_t model_last_units(const model *m)
{
    return model_outputs(m) * (model_learns_noise(m) ? 2 : 1);
}

/* These four see a single network as the only member of itself. */
static inline size_t model_network_count(const model *m)
{
    return m->member_count ? m->member_count : 1;
}

static inline const model *model_network(const model *m, size_t index)
{
    return m->member_count ? &m->members[index] : m;
}

static inline double model_share(const model *m, size_t index)
{
    return m->member_count ? m->shares[index] : 1;
}

static inline double model_noise_share(const model *m, size_t index)
{
    return m->member_count ? m->noise_shares[index] : model_learns_noise(m);
}

/* The multiply-adds in one row's prediction. */
size_t model_products(const model *m);

/* Indexed by `loss_kind`. */
extern const char *const loss_names[];

static inline row_layout model_row_layout(const model *m, bool is_weighted)
{
    return row_layout_of(&m->features, &m->targets, is_weighted);
}

/* Refuses a model that has no error bars, and says how to get them. */
status model_check_error_bars(const model *m);

/* The file that `path` means: itself, or the model in a run folder. It belongs to `memory`. */
status model_locate(pool *memory, const char *path, const char **file);

/* Loads a model file, a checkpoint's current weights, or a run folder's best model.
 * Call model_free whether or not it succeeds. */
status model_load(model *m, const char *path);
status model_load_image(model *m, const byte_buffer *image, const char *path);

/* Writes the model, with these parameters in place of its own unless they are NULL. */
status model_save(const model *m, const float *parameters, const char *path);

/* The same into bytes that belong to `memory`. Any thread may call this. */
status model_save_image(const model *m, const float *parameters, pool *memory, byte_buffer *image);

/* Writes or reads a model within an archive, but for its provenance, which is the whole file's. */
status model_exchange(model *m, archive *a);
status model_exchange_provenance(model *m, archive *a);

/* The same under a group, such as "/folds/3". With a `lender`, which has the same columns, the
 * model must be a single network and is stored without them. Once read, it borrows the lender's.
 * The archive's stamp needs the model's requirements too. */
status model_exchange_within(model *m, archive *a, const char *group, const model *lender);

/* Frees a model's columns and labels, and uses the lender's, which must last while it is used. */
void model_borrow_columns(model *m, const model *lender);
void model_free(model *m);
