/* What the user asked for. */
#include "train/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cluster/cluster.h"

#define DEFAULT_CONFIG "ffnn.json"
#define EXAMPLE_FOLDER "ffnn-example"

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

/* Stored paths must work from any folder. Ranks may start in different ones, so it is the lead's.
 */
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

status request_read(run *r, const names *operands)
{
    settings *s = &r->settings;
    TRY(names_add_all(&s->chosen, r->typed));
    TRY(names_add_all(&s->data, operands));
    if (operands->count)
        TRY(names_add(&s->chosen, "data"));
    if (settings_has(s, "validation") && s->validation > 0 && s->validation_data)
        return REFUSE("give --validation or --validation-data, not both");
    if (s->chosen.count == 0)
        TRY(choose_for_bare_command(r));
    if (s->config)
        TRY(read_config(r, s->config));
    if (s->validation_data)
        s->validation = 0;
    r->data_was_given = s->data.count > 0;
    if (!r->data_was_given && !s->resume)
        return REFUSE("no data: name a file, as in 'ffnn_train table.csv --target price', or a "
                      "checkpoint with --resume");
    return make_paths_absolute(s);
}
