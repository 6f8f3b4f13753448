/* libffnn: predictions from a trained ffnn model.
 *
 * The library needs no MPI. It never prints or exits, and leaves the caller's floating-point mode
 * and HDF5 settings as they were. Any number of threads may use one model at the same time. */
#ifndef FFNN_H
#define FFNN_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FFNN_API __attribute__((visibility("default")))

typedef enum {
    FFNN_OK = 0,
    FFNN_FAILED = 1,    /* no memory, or a failed read */
    FFNN_BAD_INPUT = 2, /* a missing or damaged model file, or a wrong argument */
    FFNN_BAD_ROW = 3    /* some rows' results are not finite; those of the other rows are good */
} ffnn_status;

typedef struct ffnn_model ffnn_model;

/* Loads a model file, a checkpoint or a run folder. On failure `*model` is NULL. */
FFNN_API ffnn_status ffnn_model_load(const char *path, ffnn_model **model);
FFNN_API void ffnn_model_free(ffnn_model *model);

/* Values in a row, and in a row's result. */
FFNN_API size_t ffnn_model_inputs(const ffnn_model *model);
FFNN_API size_t ffnn_model_outputs(const ffnn_model *model);

/* An input's name, and an output's class label or target name; NULL past the last. Indices count
 * from 0, and the text lasts as long as the model. */
FFNN_API const char *ffnn_model_input_name(const ffnn_model *model, size_t input);
FFNN_API const char *ffnn_model_output_name(const ffnn_model *model, size_t output);

/* The least and the greatest value that an input had in training, strays left out; for a category,
 * its first and last codes. A model from ffnn 0.1.0 has no ranges, and is FFNN_BAD_INPUT. */
FFNN_API ffnn_status ffnn_model_input_range(const ffnn_model *model, size_t input, double *least,
                                            double *greatest);

/* The value that stands for a category of an input. A category that training did not see gets the
 * code -1, which the model takes as unknown, and a text that --missing named gets NaN.
 * An input that has no categories is FFNN_BAD_INPUT. */
FFNN_API ffnn_status ffnn_model_category_code(const ffnn_model *model, size_t input,
                                              const char *category, double *code);

/* From rows[count][inputs] to out[count][outputs]: probabilities, or values in the targets' units.
 *
 * Rows are raw: numbers in their own units, booleans as 0 or 1, dates as seconds since 1970 UTC,
 * categories as their codes. A missing value is NaN, a number that --missing named, or a fill value
 * of the training files. One where training had none, infinity, or a value outside its transform's
 * range makes that row's outputs NaN. Then, and if an output overflows, the status is FFNN_BAD_ROW.
 *
 * A call with a few rows allocates nothing and starts no thread. One with many uses OpenMP's
 * threads, unless it is made inside a parallel region. The results are the same either way. */
FFNN_API ffnn_status ffnn_model_predict(const ffnn_model *model, const double *rows, size_t count,
                                        double *out);
FFNN_API ffnn_status ffnn_model_predict_f32(const ffnn_model *model, const float *rows,
                                            size_t count, float *out);

/* ffnn_model_predict, and also each output's standard deviation, in deviations[count][outputs]. A
 * model with no error bars is FFNN_BAD_INPUT, even for a `count` of 0, which is the way to ask. */
FFNN_API ffnn_status ffnn_model_predict_std(const ffnn_model *model, const double *rows,
                                            size_t count, double *out, double *deviations);

/* jacobian[count][outputs][inputs]: each output's derivative by each raw input. It is 0 for a
 * category and for a missing value. Bad rows and threads are as in ffnn_model_predict. */
FFNN_API ffnn_status ffnn_model_jacobian(const ffnn_model *model, const double *rows, size_t count,
                                         double *jacobian);

/* The JSON of `ffnn_info --json`: the columns, how the model was trained, and its metrics.
 * As with snprintf, `text` gets what fits in `size` bytes, and `*length` is that of the whole. */
FFNN_API ffnn_status ffnn_model_info(const ffnn_model *model, char *text, size_t size,
                                     size_t *length);

/* Likewise, for programs that rebuild a model in another form: all that it computes. */
FFNN_API ffnn_status ffnn_model_outline(const ffnn_model *model, char *text, size_t size,
                                        size_t *length);

/* Copies the `count` values of a tensor that the outline names, row by row. */
FFNN_API ffnn_status ffnn_model_tensor(const ffnn_model *model, const char *name, float *values,
                                       size_t count);

/* For bindings whose arrays know their shapes: FFNN_BAD_INPUT, with a message, unless `rows` rows
 * of `inputs` values and `results` results of `outputs` values fit the model and each other. */
FFNN_API ffnn_status ffnn_model_check_shapes(const ffnn_model *model, size_t inputs, size_t rows,
                                             size_t outputs, size_t results);

/* Why this thread's last call that failed did so. */
FFNN_API const char *ffnn_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
