/* Writing a dataset, as ffnn_prepare does. */
#include "convert/convert_frame.h"
#include "data/schema_scan.h"
#include "python/binding/keywords.h"
#include "store/store.h"

typedef struct {
    call *call;
    const char *options;
    frame *frame;
    char *input, *output;
    settings settings;
    schema_scan scan;
} preparation;

/* pip builds the package with no CSV reader. */
static status check_reader(const char *path)
{
    file_format format = FORMAT_FRAME;
    TRY(table_format(path, &format));
    if (format == FORMAT_CSV && !FFNN_CSV)
        return REFUSE("this installation of ffnn does not read text files such as %s: give prepare "
                      "the table from pandas.read_csv or polars.read_csv",
                      path);
    return STATUS_OK;
}

static status convert_and_check(void *context)
{
    preparation *p = context;
    data_options *options = &p->settings.reading;
    const progress shown = call_progress(p->call);
    options->frame = p->frame;
    if (!p->frame)
        TRY(check_reader(p->input));
    TRY(p->frame ? convert_frame(options, p->output, &shown)
                 : convert_files(&(names){.items = &p->input, .count = 1}, options, false,
                                 p->output, &shown));
    options->frame = NULL;
    return schema_scan_files(&(names){.items = &p->output, .count = 1}, options, false, &SCAN_ALONE,
                             &shown, &p->scan);
}

static status prepare(void *context)
{
    preparation *p = context;
    TRY(convert_check_output(p->output));
    TRY(keywords_read(&p->settings, p->options));
    return store_borrow(convert_and_check, p);
}

/* Of the frame, or if that is NULL of the file `input`. */
FFNN_API status ffnn_python_prepare(call *c, const char *options, frame *given, char *input,
                                    char *output)
{
    preparation p = {c, options, given, input, .output = output};
    status s = call_run(c, prepare, &p);
    schema_scan_free(&p.scan);
    settings_free(&p.settings);
    return s;
}
