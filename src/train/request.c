/* What the user asked for. */
#include "train/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cluster/cluster.h"

#define DEFAULT_CONFIG "ffnn.json"
#define EXAMPLE_FOLDER "ffnn-example"

/* The command line's way of getting validation rows wins over the file's other way. */
static void drop_overruled_validation(const settings *s, json_t *config)
{
    if (s->validation_data)
        json_object_del(config, "validation");
    if (s->validation > 0) {
        json_object_del(config, "validation-data");
        json_object_del(config, "validation_data");
    }
}

static status read_config(run *r, const char *path)
{
    file_image image;
    TRY(cluster_read_file(&r->memory, path, &image));
    size_t mark = strncmp(image.bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; /* as Windows saves it */
    json_error_t error;
    json_t *object =
        json_loadb(image.bytes + mark, image.size - mark, JSON_REJECT_DUPLICATES, &error);
    if (!object)
        return REFUSE("%s, line %d, column %d: %s", path, error.line, error.column, error.text);
    drop_overruled_validation(&r->settings, object);
    status s = settings_suggest_json(&r->settings, object);
    json_decref(object);
    return s ? FAIL_AS(s, "%s: %s", path, status_message()) : STATUS_OK;
}

static status choose_for_bare_command(run *r)
{
    bool has_config = false;
    TRY(cluster_file_exists(DEFAULT_CONFIG, &has_config));
    if (has_config) {
        run_say(r, EVENT_NOTE, "No arguments, so the settings come from ./" DEFAULT_CONFIG ".");
        return settings_suggest(&r->settings, "config", DEFAULT_CONFIG);
    }
    run_say(r, EVENT_NOTE,
            "No arguments, so this trains the built-in spiral example into " EXAMPLE_FOLDER
            "/. See --help for your own data.");
    r->is_example = true;
    TRY(settings_suggest(&r->settings, "out", EXAMPLE_FOLDER));
    return settings_suggest(&r->settings, "data", EXAMPLE_FOLDER "/spiral.h5");
}

static status make_absolute(const char *here, char **path)
{
    char *absolute = NULL;
    if (!*path || **path == '/')
        return STATUS_OK;
    if (asprintf(&absolute, "%s/%s", here, *path + (strncmp(*path, "./", 2) == 0 ? 2 : 0)) < 0)
        return FAIL("out of memory");
    free(*path);
    *path = absolute;
    return STATUS_OK;
}

/* Stored paths must work from any folder. Ranks may start in different ones: the lead's counts. */
static status make_paths_absolute(settings *s)
{
    char here[PATH_MAX] = "";
    if (cluster_leads() && !getcwd(here, sizeof here))
        return FAIL("cannot find the current folder: %s", strerror(errno));
    TRY(cluster_broadcast(here, sizeof here));
    for (size_t i = 0; i < s->data.count; i++) /* this list is never searched */
        TRY(make_absolute(here, &s->data.items[i]));
    char **paths[] = {&s->reading.labels, &s->validation_data, &s->test_data, &s->init_from};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        TRY(make_absolute(here, paths[i]));
    return STATUS_OK;
}

/* These suit a rank's own node, or matter only on the lead. */
static bool may_differ_by_rank(const settings *s, const void *field)
{
    return field == &s->threads || field == &s->isa || field == &s->quiet || field == &s->progress;
}

/* A launcher can give each rank its own command line. Such ranks would not keep in step. */
static status check_ranks_agree(const settings *s)
{
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name; o++) {
            uint64_t mine = settings_hash_option(s, g, o, 0), leads = mine;
            TRY(cluster_broadcast(&leads, sizeof leads));
            if (mine != leads && !may_differ_by_rank(s, option_field(g, o, s)))
                return REFUSE("rank %zu and rank 0 differ in --%s: give every rank the same "
                              "arguments",
                              cluster_rank(), o->name);
        }
    return STATUS_OK;
}

status request_read(run *r, const names *operands)
{
    settings *s = &r->settings;
    TRY(names_add_all(&s->chosen, r->typed));
    TRY(names_add_all(&s->data, operands));
    if (operands->count)
        TRY(names_add(&s->chosen, "data"));
    TRY(check_ranks_agree(s));
    if (s->chosen.count == 0)
        TRY(choose_for_bare_command(r));
    if (s->config)
        TRY(read_config(r, s->config));
    if (s->validation_data && s->validation > 0)
        return REFUSE("give --validation or --validation-data, not both");
    r->data_was_given = s->data.count > 0;
    if (!r->data_was_given && !s->resume)
        return REFUSE("no data: name a file, as in 'ffnn_train table.csv --target price', or a "
                      "checkpoint with --resume");
    return make_paths_absolute(s);
}
