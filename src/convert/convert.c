/* Decides how files are converted, and converts IDX. */
#include "convert/convert.h"

#include "convert/convert_csv.h"
#include "data/column_roles.h"
#include "formats/hdf5/prepared.h"
#include "formats/idx/reader.h"
#include "store/file.h"

status convert_check_output(const char *output)
{
    static const char *const endings[] = {".csv", ".tsv", ".gz", ".parquet", ".npy", ".npz"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        span name = span_of(output);
        if (span_take_end(&name, endings[i]))
            return REFUSE("the output is an HDF5 dataset, and %s looks like an input; end the name "
                          "in .h5",
                          output);
    }
    return STATUS_OK;
}

status convert_is_needed(const names *paths, bool *needed)
{
    *needed = false;
    for (size_t i = 0; i < paths->count; i++) {
        file_format format = FORMAT_HDF5;
        TRY(table_format(paths->items[i], &format));
        *needed |= !format_is_read_in_place(format);
    }
    return STATUS_OK;
}

static status copy_arrays(const conversion *job, table *t, table_writer *w)
{
    size_t datasets[2] = {0};
    for (size_t i = 0; i < t->names.count; i++) {
        TRY(table_use(t, i));
        TRY(table_writer_add(w, t->fields[i].name, t->fields[i].type, idx_shape(t, i),
                             &datasets[i]));
    }
    for (;;) {
        TRY(table_advance(t, SIZE_MAX));
        if (!t->count)
            break;
        for (size_t i = 0; i < t->names.count; i++)
            TRY(table_writer_append(w, datasets[i], idx_batch(t, i), t->count));
        TRY(progress_report(job->progress, "converting", t->fraction));
    }
    TRY(prepared_write_choices(w, job->request.options));
    return table_writer_commit(w);
}

static status convert_idx(const conversion *job)
{
    if (job->paths->count > 1)
        return REFUSE("IDX takes one file of images, with its labels as an option: %s --labels %s",
                      job->paths->items[0], job->paths->items[1]);
    table *t = NULL;
    table_writer *w = NULL;
    column_roles chosen;
    TRY(table_open(job->paths->items[0], &job->request, &t));
    status s = column_roles_choose(t, job->request.options, job->needs_target, &chosen);
    if (s == STATUS_OK)
        s = table_writer_create(job->output, &dataset_format, &w);
    if (s == STATUS_OK)
        s = copy_arrays(job, t, w);
    table_writer_close(w);
    table_close(t);
    return s;
}

static status check_files(const conversion *job, file_format *format)
{
    const char *labels = job->request.options->labels;
    for (size_t i = 0; i < job->paths->count; i++) {
        const char *path = job->paths->items[i];
        file_format found = FORMAT_CSV;
        TRY(table_format(path, &found));
        if (file_same(path, job->output) || (labels && file_same(labels, job->output)))
            return REFUSE("the output %s is also an input; name another file", job->output);
        if (format_is_read_in_place(found))
            return REFUSE("%s is %s already, which is read in place%s", path,
                          found == FORMAT_HDF5 ? "HDF5" : "netCDF",
                          job->paths->count > 1 ? "; convert the others with ffnn_prepare" : "");
        if (i && found != *format)
            return REFUSE("%s and %s are in different formats; convert each with ffnn_prepare",
                          job->paths->items[0], path);
        *format = found;
    }
    if (labels && *format != FORMAT_IDX)
        return REFUSE("--labels goes with IDX images; for a table, name its column with --target");
    return STATUS_OK;
}

static status convert(const conversion *job, const scan_team *team)
{
    file_format format = FORMAT_CSV;
    if (team->rank == 0)
        TRY(check_files(job, &format));
    bool is_idx = format == FORMAT_IDX, is_done = false;
    TRY(scan_team_any(team, &is_idx));
    if (!is_idx)
        TRY(convert_csv_together(job, team, &is_done));
    if (is_done || team->rank > 0)
        return STATUS_OK;
    return is_idx ? convert_idx(job) : convert_csv(job);
}

status convert_files_together(const names *paths, const data_options *options, bool needs_target,
                              const char *output, const scan_team *team, const progress *p)
{
    names mentioned = {0};
    conversion job = {paths, {options, .expected = &mentioned}, needs_target, output, p};
    status s = column_roles_list_names(options, &mentioned);
    if (s == STATUS_OK)
        s = convert(&job, team);
    names_free(&mentioned);
    return s;
}

status convert_files(const names *paths, const data_options *options, bool needs_target,
                     const char *output, const progress *p)
{
    return convert_files_together(paths, options, needs_target, output, &SCAN_ALONE, p);
}
