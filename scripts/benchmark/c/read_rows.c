/* Reads a grid as rows of doubles, as training does, and prints the seconds, the rows and the sum
 * of the values that are not missing.
 *
 * Usage: read_rows FILE TARGET ROW_DIMENSION... */
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "data/dataset.h"
#include "store/store.h"

static double add_up(const double *values, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += isnan(values[i]) ? 0 : values[i];
    return sum;
}

static status read_all(const names *paths, const data_options *options, dataset **d)
{
    double began = clock_seconds(), sum = 0;
    TRY(dataset_open(paths, options, NULL, d));
    row_source *source = dataset_source(*d);
    for (raw_rows rows = {.count = 1}; rows.count;) {
        TRY(source->read(source, SIZE_MAX, &rows));
        sum += add_up(rows.inputs, rows.count * source->schema->inputs.width) +
               add_up(rows.targets, rows.count * source->schema->targets.width);
    }
    printf("%.6f %zu %.17g\n", clock_seconds() - began, source->rows, sum);
    return STATUS_OK;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: read_rows FILE TARGET ROW_DIMENSION...\n", stderr);
        return 2;
    }
    store_start();
    data_options options = {.target = {.items = argv + 2, .count = 1},
                            .row_dims = {.items = argv + 3, .count = (size_t)argc - 3}};
    dataset *d = NULL;
    status s = read_all(&(names){.items = argv + 1, .count = 1}, &options, &d);
    if (s)
        fprintf(stderr, "read_rows: %s\n", status_message());
    dataset_close(d);
    return (int)s;
}
