/* What the user asked for. */
#include "run/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run/held_out_files.h"
#include "run/lead_files.h"

#define DEFAULT_CONFIG "ffnn.json"
#define EXAMPLE_FOLDER "ffnn-example"

/* The command line's way of getting validation rows wins over the file's other ways. */
static void drop_overruled_validation(const settings *s, json_t *config)
{
    if (s->validation_data.count || s->validation > 0)
        json_object_del(config, "folds");
    if (s->validation_data.count || s->folds)
        json_object_del(config, "validation");
    if (s->validation > 0 || s->folds) {
        json_object_del(config, "validation-data");
        json_object_del(config, "validation_data");
    }
}

static status read_config(settings *chosen, const char *path, byte_buffer image)
{
    size_t mark = strncmp(image.bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; /* as Windows saves it */
    json_error_t error;
    json_t *object =
        json_loadb(image.bytes + mark, image.size - mark, JSON_REJECT_DUPLICATES, &error);
    if (!object)
        return REFUSE("%s, line %d, column %d: %s", path, error.line, error.column, error.text);
    drop_overruled_validation(chosen, object);
    status s = settings_suggest_json(chosen, object);
    json_decref(object);
    return s ? FAIL_AS(s, "%s: %s", path, status_message()) : STATUS_OK;
}

static status load_config(settings *s, communicator *ranks)
{
    pool scratch = {0};
    byte_buffer image;
    status result = lead_reads_file(ranks, &scratch, s->config, &image);
    if (result == STATUS_OK)
        result = read_config(s, s->config, image);
    pool_free(&scratch);
    return result;
}

static status choose_for_bare_command(request *r, communicator *ranks, const observer *told)
{
    bool has_config = false;
    TRY(lead_finds_file(ranks, DEFAULT_CONFIG, &has_config));
    if (has_config) {
        observer_say(told, EVENT_NOTE,
                     "No arguments, so the settings come from ./" DEFAULT_CONFIG ".");
        return settings_suggest(&r->settings, "config", DEFAULT_CONFIG);
    }
    observer_say(told, EVENT_NOTE,
                 "No arguments, so this trains the built-in spiral example into " EXAMPLE_FOLDER
                 "/. See --help for your own data.");
    r->is_example = true;
    TRY(settings_suggest(&r->settings, "out", EXAMPLE_FOLDER));
    return settings_suggest(&r->settings, "data", EXAMPLE_FOLDER "/spiral.h5");
}

names request_paths(const option *o, void *field)
{
    return o->type == OPTION_LIST ? *(names *)field
                                  : (names){.items = field, .count = *(char **)field != NULL};
}

static status make_absolute(const char *here, char **path)
{
    char *absolute = NULL;
    if (**path == '/')
        return STATUS_OK;
    if (asprintf(&absolute, "%s/%s", here, *path + (strncmp(*path, "./", 2) == 0 ? 2 : 0)) < 0)
        return FAIL("out of memory");
    free(*path);
    *path = absolute;
    return STATUS_OK;
}

/* Stored paths must work from any folder. Ranks may start in different ones: the lead's counts. */
static status make_paths_absolute(settings *s, communicator *ranks)
{
    char here[PATH_MAX] = "";
    if (communicator_leads(ranks) && !getcwd(here, sizeof here))
        return FAIL("cannot find the current folder: %s", strerror(errno));
    TRY(communicator_broadcast(ranks, here, sizeof here));
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name; o++) {
            names paths = o->names_files ? request_paths(o, option_field(g, o, s)) : (names){0};
            for (size_t i = 0; i < paths.count; i++) /* such a list is never searched */
                TRY(make_absolute(here, &paths.items[i]));
        }
    return STATUS_OK;
}

/* A launcher can give each rank its own command line. Such ranks would not keep in step. */
static status check_ranks_agree(const settings *s, communicator *ranks)
{
    for (const option_group *g = settings_groups; g->title; g++)
        for (const option *o = g->options; o->name; o++) {
            uint64_t mine = settings_hash_option(s, g, o, 0), leads = mine;
            TRY(communicator_broadcast(ranks, &leads, sizeof leads));
            if (mine != leads && !o->is_per_rank)
                return REFUSE("rank %zu and rank 0 differ in --%s: give every rank the same "
                              "arguments",
                              ranks->rank, o->name);
        }
    return STATUS_OK;
}

status request_read(request *r, communicator *ranks, const observer *told)
{
    settings *s = &r->settings;
    TRY(names_add_all(&s->chosen, r->typed));
    TRY(names_add_all(&s->data, r->operands));
    if (r->operands->count)
        TRY(names_add(&s->chosen, "data"));
    TRY(check_ranks_agree(s, ranks));
    if (s->chosen.count == 0)
        TRY(choose_for_bare_command(r, ranks, told));
    if (s->config)
        TRY(load_config(s, ranks));
    TRY(held_out_files_take_words(r));
    TRY(check_ranks_agree(s, ranks));
    TRY(held_out_files_expand(s, ranks));
    r->data_was_given = s->data.count > 0;
    if (!r->data_was_given && !s->resume)
        return REFUSE("no data: name a file, as in 'ffnn_train table.csv --target price', or a "
                      "checkpoint with --resume");
    return make_paths_absolute(s, ranks);
}
