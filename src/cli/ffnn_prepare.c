/* ffnn_prepare: turns CSV or IDX files into an HDF5 dataset. */
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/listing.h"
#include "cli/meter.h"
#include "cli/schema_text.h"
#include "cli/terminal.h"
#include "convert/convert.h"

typedef struct {
    char *output;
    data_options data;
} settings;

static const option output_options[] = {
    {"output", "DATA.h5", "The dataset to write.", OPTION_TEXT, offsetof(settings, output),
     .letter = 'o'},
    {0},
};

static const command prepare = {
    .name = "ffnn_prepare",
    .usage = "INPUT... -o DATA.h5 [options]",
    .about = "Turns CSV or TSV files (plain or gzip), or IDX images, into one HDF5 dataset, and "
             "prints what each column became. The choice of columns is recorded. Training "
             "needs no options to repeat it, and can still change it.",
    .examples = "  ffnn_prepare houses.csv --target price --ignore address -o houses.h5\n"
                "  ffnn_prepare runs/*.csv.gz --target 'flux_*' --missing -999 -o runs.h5\n"
                "  ffnn_prepare train-images.gz --labels train-labels.gz -o train.h5\n",
    .groups =
        (const option_group[]){{"Output", output_options, .offset = 0},
                               {"Columns", data_column_options, .offset = offsetof(settings, data)},
                               {"Reading", data_format_options, .offset = offsetof(settings, data)},
                               {0}},
};

static status describe(const settings *s, const progress *p, meter *m)
{
    schema_scan found = {0};
    names written = {.items = (char *[]){s->output}, .count = 1};
    status result = schema_scan_files(&written, &s->data, false, &SCAN_ALONE, p, &found);
    meter_clear(m);
    if (result == STATUS_OK) {
        printf("Wrote     %s: %zu row%s\n", s->output, found.file_rows[0],
               plural(found.file_rows[0]));
        schema_print(&found, stdout);
        printf("Next      ffnn_train %s%s\n", s->output,
               found.schema.targets.count ? "" : " --target NAME");
    }
    schema_scan_free(&found);
    return result;
}

static status run(void *values, const arguments *a)
{
    const settings *s = values;
    if (!a->operands.count)
        return REFUSE("name the files to convert, as in: ffnn_prepare table.csv -o table.h5");
    if (!s->output)
        return REFUSE("name the dataset to write, as in: -o data.h5");
    TRY(convert_check_output(s->output));
    terminal_wrap_output();
    meter m = meter_start(stderr, isatty(STDERR_FILENO));
    progress p = meter_progress(&m);
    status result = convert_files(&a->operands, &s->data, false, s->output, &p);
    meter_clear(&m);
    return result ? result : describe(s, &p, &m);
}

int main(int argc, char **argv)
{
    return command_main(&prepare, argc, argv, &(settings){0}, run);
}
