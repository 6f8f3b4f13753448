/* A libFuzzer target for the readers that are ours: CSV, IDX, numbers and dates.
 * The first byte of an input picks the options, and the rest is a file. */
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/number.h"
#include "convert/convert.h"
#include "data/dataset.h"
#include "formats/csv/layout.h"
#include "formats/table/foreign.h"
#include "store/store.h"

/* Going through files is many times slower, so only inputs of some lengths do. */
enum { FILE_EVERY = 16 };

static const names INPUT = {.items = (char *[]){"input"}, .count = 1};
static const names PREPARED = {.items = (char *[]){"prepared.h5"}, .count = 1};

static void check_number(span text)
{
    double value = number_read_plain(text, '.');
    if (isnan(value) || memchr(text.start, 'd', text.length) ||
        memchr(text.start, 'D', text.length))
        return;
    char *copy = strndup(text.start, text.length);
    assert(value == strtod(copy, NULL));
    free(copy);
    char written[NUMBER_SIZE + 1];
    *number_write_exactly(written, value, false) = '\0';
    assert(value == strtod(written, NULL));
}

/* What opening a CSV file does, and each of its cells, with no file. */
static void check_layout(span text, const data_options *options)
{
    table_request request = {options, &options->target, .may_lack_header = true};
    table t = {.path = "input", .request = request};
    csv_syntax syntax = {.line_end = '\n'};
    csv_piece piece = {0};
    size_t first_row = 0;
    foreign_check_text(t.path, text);
    if (!csv_find_delimiter(text, options, &syntax, &piece) && piece.row_count &&
        !csv_find_header(&t, &request, &piece, syntax.width, &first_row)) {
        assert(t.names.count == syntax.width && first_row <= piece.row_count);
        csv_find_notations(&t, options, &piece, first_row, syntax.delimiter);
    }
    for (size_t c = 0; c < piece.cell_count; c++)
        check_number(csv_cell_text(&piece, c));
    csv_piece_free(&piece);
    names_free(&t.names);
    free(t.fields);
    pool_free(&t.memory);
}

/* A digest of all the rows, or NaN if they are refused. */
static double read_all(dataset *d)
{
    size_t width = dataset_source(d)->schema->inputs.width;
    double digest = 0;
    raw_rows rows;
    do {
        if (dataset_source(d)->read(dataset_source(d), 7, &rows))
            return NAN;
        for (size_t i = 0; i < rows.count * width; i++) {
            assert(!isinf(rows.inputs[i]));
            digest += isnan(rows.inputs[i]) ? 2 : atan(rows.inputs[i]);
        }
    } while (rows.count);
    return digest;
}

/* Prediction must read a file just as training did. */
static void compare_readings(const data_options *options)
{
    dataset *prepared = NULL, *direct = NULL;
    if (convert_files(&INPUT, options, true, PREPARED.items[0], NULL) ||
        dataset_open(&PREPARED, options, NULL, &prepared))
        return;
    double trained_on = read_all(prepared);
    if (!dataset_open_as(&INPUT, options, dataset_source(prepared)->schema, NULL, &direct)) {
        double predicted_from = read_all(direct);
        assert(isnan(trained_on) || isnan(predicted_from) || trained_on == predicted_from);
    }
    dataset_close(direct);
    dataset_close(prepared);
}

static void read_for_a_model(const data_options *options, size_t pick)
{
    column kinds[] = {{"a", COLUMN_NUMBER, .width = 1},
                      {"b", COLUMN_DATE, .width = 1},
                      {"c", COLUMN_BOOLEAN, .width = 1},
                      {"x", COLUMN_NUMBER, .width = 2}};
    column *c = &kinds[pick % 4];
    schema wanted = {.inputs = {c, 1, 1, c->width}};
    dataset *d = NULL;
    if (!dataset_open_keeping(&INPUT, options, &wanted, &(names){0}, &d))
        read_all(d);
    dataset_close(d);
}

static data_options options_from(uint8_t bits, bool is_idx)
{
    static char *const delimiters[] = {NULL, ",", ";", "space"};
    data_options options = {.delimiter = delimiters[bits & 3],
                            .no_header = bits & 4,
                            .decimal = bits & 8 ? "," : NULL,
                            .encoding = bits & 16 ? "cp1252" : NULL,
                            .labels = is_idx ? INPUT.items[0] : NULL};
    bool failed = names_add(&options.target, options.no_header && !is_idx ? "1" : "y") ||
                  (bits & 32 && names_add(&options.missing, "-999")) ||
                  (bits & 64 && names_add(&options.categorical, "a"));
    assert(!failed);
    return options;
}

static void check_file(span content, const data_options *options)
{
    store_start();
    FILE *file = fopen(INPUT.items[0], "wb");
    fwrite(content.start, 1, content.length, file);
    fclose(file);
    file_format format = FORMAT_CSV;
    table_format(INPUT.items[0], &format);
    if (format_is_read_in_place(format)) /* libhdf5 or netCDF-C would be what is tested */
        return;
    compare_readings(options);
    read_for_a_model(options, content.length / FILE_EVERY);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size < 2)
        return 0;
    span content = {(const char *)bytes + 1, size - 1};
    data_options options = options_from(bytes[0], content.start[0] == 0);
    if (!memchr(content.start, 0, content.length))
        check_layout(content, &options);
    if (content.length % FILE_EVERY == 0 || content.start[0] == 0)
        check_file(content, &options);
    names_free(&options.target);
    names_free(&options.missing);
    names_free(&options.categorical);
    return 0;
}
