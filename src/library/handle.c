/* Loading a model for a caller of the library. */
#include "library/handle.h"

#include <fenv.h>

static status load(ffnn_model *loaded, const byte_buffer *image, const char *path)
{
    TRY(image ? model_load_image(&loaded->model, image, path) : model_load(&loaded->model, path));
    TRY(columns_name_values(&loaded->model.schema.inputs, &loaded->input_names));
    return row_predictor_start(&loaded->by_row, &loaded->model, kernels_best(),
                               &loaded->model.memory);
}

status handle_load(ffnn_model *loaded, const byte_buffer *image, const char *path)
{
    fenv_t callers; /* the whole environment, as HDF5 starts by probing long double */
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    status s = load(loaded, image, path);
    fesetenv(&callers);
    return s;
}
