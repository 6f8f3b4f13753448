/* A run's training data as a dataset that every rank can read in place. */
#include "train/source.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cluster/cluster.h"
#include "data/example.h"

/* A converted file is named by the text's contents and the way it is read. */
static status digest_text(const run *r, uint64_t *digest)
{
    const settings *s = &r->settings;
    for (size_t i = 0; i < s->data.count; i++) {
        if (file_is_stream(s->data.items[i]))
            return REFUSE("%s is a pipe, which a run could not read again when it resumes; pipe "
                          "the table into 'ffnn_prepare - -o data.h5', and train on that",
                          s->data.items[i]);
        TRY(file_digest(s->data.items[i], &r->loading, digest));
    }
    if (s->reading.labels)
        TRY(file_digest(s->reading.labels, &r->loading, digest));
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name; o++)
            if (g->offset == offsetof(settings, reading) &&
                option_field(g, o, s) != &s->reading.labels)
                *digest = settings_hash_option(s, g, o, *digest);
    return STATUS_OK;
}

/* With --resume alone, the text itself need not exist any more. */
static bool find_earlier_conversion(const run *r, char path[PATH_MAX])
{
    const char *name = json_string_value(json_object_get(r->now.notes, "converted"));
    if (r->data_was_given || !name)
        return false;
    snprintf(path, PATH_MAX, "%s/%s", r->home, name);
    if (!file_exists(path)) /* --fresh moves a run down a folder, and leaves its conversion */
        snprintf(path, PATH_MAX, "%s/../%s", r->home, name);
    return file_exists(path);
}

/* Ranks on other nodes cannot see this node's temporary folder. */
static const char *scratch_folder(void)
{
    const char *temporary = getenv("TMPDIR");
    return cluster_size() > 1 || access(".", W_OK) == 0 ? "." : temporary ? temporary : "/tmp";
}

/* The lead's part. Leaves `path` empty if the files can be read as they are. */
static status convert(run *r, char path[PATH_MAX])
{
    const settings *s = &r->settings;
    if (r->is_example) {
        TRY(folder_claim(&r->folder));
        TRY(example_write(s->data.items[0]));
    }
    if (find_earlier_conversion(r, path))
        return STATUS_OK;
    path[0] = '\0';
    bool needed = false;
    TRY(dataset_needs_conversion(&s->data, &needed));
    if (!needed)
        return STATUS_OK;
    uint64_t digest = 0;
    TRY(digest_text(r, &digest));
    char name[64];
    snprintf(name, sizeof name, CONVERTED_FILE_FORMAT, (unsigned long long)digest);
    json_object_set_new(r->now.notes, "converted", json_string(name));
    snprintf(path, PATH_MAX, "%s/%s", r->folder.path, name);
    if (file_exists(path))
        return STATUS_OK;
    if (s->dry_run)
        snprintf(path, PATH_MAX, "%s/.ffnn-dry-run-%d-%s", scratch_folder(), getpid(), name);
    else
        TRY(folder_claim(&r->folder));
    TRY(dataset_convert(&s->data, &s->reading, path, &r->loading));
    return pool_format(&r->memory, &r->new_conversion, "%s", path);
}

static status open_files(run *r, const names *paths, const data_options *options)
{
    if (!r->inherits_model)
        return dataset_open(paths, options, &r->loading, &r->dataset);
    TRY(dataset_open_as(paths, options, &r->now.model.schema, NULL, &r->dataset));
    return dataset_count_rows(r->dataset);
}

status source_open(run *r)
{
    char path[PATH_MAX] = "";
    if (cluster_leads())
        TRY(convert(r, path));
    TRY(cluster_broadcast(path, sizeof path));
    const names converted = {.items = (char *[]){path}, .count = 1};
    data_options options = r->settings.reading;
    options.origin = path[0] ? &r->settings.data : NULL;
    return cluster_agree(open_files(r, path[0] ? &converted : &r->settings.data, &options));
}
