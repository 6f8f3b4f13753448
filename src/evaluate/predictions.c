/* Chooses the format of predictions. */
#include "evaluate/predictions_writer.h"

#include <stdlib.h>

#include "base/sizes.h"

bool predictions_path_ends(const predictions *p, const char *ending)
{
    span path = span_of(p->layout.path ? p->layout.path : "");
    return span_take_end(&path, ending);
}

bool predictions_need_grid(const char *path)
{
    const predictions p = {.layout.path = path};
    return predictions_path_ends(&p, ".nc") || predictions_path_ends(&p, ".nc4");
}

status predictions_open(const prediction_layout *layout, predictions **opened)
{
    predictions p = {
        .layout = *layout, .labels = &layout->targets->labels, .task = layout->targets->task};
    *opened = NULL;
    if (predictions_path_ends(&p, ".gz"))
        return REFUSE("predictions are not compressed; leave out -o, and pipe them into gzip");
    static const char *const foreign[] = {".mat", ".npy", ".npz", ".parquet", ".json", ".xlsx"};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (predictions_path_ends(&p, foreign[i]))
            return REFUSE(
                "predictions are not written as %s; end the name in .csv, .tsv, .h5 or .nc",
                foreign[i]);
    bool is_hdf5 = predictions_path_ends(&p, ".h5") || predictions_path_ends(&p, ".hdf5");
    p.writer = is_hdf5 ? &hdf5_predictions : &csv_predictions;
    if (predictions_need_grid(layout->path))
#if FFNN_NETCDF
        p.writer = &netcdf_predictions;
#else
        return REFUSE("this ffnn was built without netCDF-C; end the name in .csv, .tsv or .h5, or "
                      "build with -DFFNN_NETCDF=ON");
#endif
    if (!(*opened = calloc(1, p.writer->size)))
        return FAIL("out of memory");
    **opened = p;
    return p.writer->open(*opened);
}

status predictions_name_kept(predictions *p, size_t k, names *taken, const char **name)
{
    TRY(pool_format(&p->memory, name, "%s", dataset_kept_column(p->layout.source, k).name));
    while (names_find(taken, *name) != NAME_ABSENT)
        TRY(pool_format(&p->memory, name, "input_%s", *name));
    return names_add(taken, *name);
}

status predictions_write(predictions *p, const raw_rows *rows, const double *outputs,
                         const double *deviations)
{
    p->inputs = rows->inputs;
    p->deviations = deviations;
    return p->writer->write(p, outputs, rows->count);
}

status predictions_commit(predictions *p)
{
    return p->writer->commit(p);
}

void predictions_close(predictions *p)
{
    if (!p)
        return;
    p->writer->close(p);
    pool_free(&p->memory);
    free(p);
}
