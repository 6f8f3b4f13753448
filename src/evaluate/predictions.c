/* Chooses the format of predictions. */
#include "evaluate/predictions_writer.h"

#include <stdlib.h>

#include "base/sizes.h"

bool predictions_path_ends(const predictions *p, const char *ending)
{
    span path = span_of(p->layout.path ? p->layout.path : "");
    return span_take_end(&path, ending);
}

status predictions_open(const prediction_layout *layout, predictions **opened)
{
    predictions p = {
        .layout = *layout, .labels = &layout->targets->labels, .task = layout->targets->task};
    *opened = NULL;
    if (predictions_path_ends(&p, ".gz"))
        return REFUSE("predictions are not compressed; leave out -o, and pipe them into gzip");
    static const char *const foreign[] = {".nc",      ".mat",  ".npy", ".npz",
                                          ".parquet", ".json", ".xlsx"};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (predictions_path_ends(&p, foreign[i]))
            return REFUSE("predictions are not written as %s; end the name in .csv, .tsv or .h5",
                          foreign[i]);
    bool is_hdf5 = predictions_path_ends(&p, ".h5") || predictions_path_ends(&p, ".hdf5");
    p.writer = is_hdf5 ? &hdf5_predictions : &csv_predictions;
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

status predictions_write(predictions *p, const double *outputs, size_t count)
{
    return p->writer->write(p, outputs, count);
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
