/* The lists of held-out files. */
#include "run/held_out_files.h"

#include <glob.h>
#include <string.h>

status held_out_files_take_words(request *r)
{
    settings *s = &r->settings;
    const names *words = r->further;
    bool lacks_data = !s->data.count && !s->resume;
    if (lacks_data && words->count > 1)
        return REFUSE("the files after --%s (%s) may be held out or trained on: put the training "
                      "data first, as in 'ffnn_train train*.h5 --%s held*.h5'",
                      r->takers->items[0], names_describe(words, 4).text, r->takers->items[0]);
    if (lacks_data && words->count) {
        TRY(names_add(&s->data, words->items[0]));
        return names_add(&s->chosen, "data");
    }
    for (size_t i = 0; i < words->count; i++) {
        const option_group *g = NULL;
        const option *o = NULL;
        TRY(option_find(settings_groups, r->takers->items[i], &g, &o));
        TRY(option_parse(o, words->items[i], option_field(g, o, s)));
    }
    return STATUS_OK;
}

static bool lists_file(const names *paths, const char *path)
{
    for (size_t i = 0; i < paths->count; i++)
        if (file_same(paths->items[i], path))
            return true;
    return false;
}

static status add_once(names *paths, const char *path)
{
    return names_find(paths, path) == NAME_ABSENT ? names_add(paths, path) : STATUS_OK;
}

static status add_matches(names *paths, const char *pattern, const char *option_name)
{
    if (!strpbrk(pattern, "*?[") || file_exists(pattern))
        return add_once(paths, pattern);
    glob_t found = {0};
    status s = glob(pattern, 0, NULL, &found)
                   ? REFUSE("no file matches %s, which --%s names", pattern, option_name)
                   : STATUS_OK;
    for (size_t i = 0; !s && i < found.gl_pathc; i++)
        s = add_once(paths, found.gl_pathv[i]);
    globfree(&found);
    return s;
}

/* Replaces `paths` by the lead's `found`, which travel with a NUL after each. */
static status share_paths(names *paths, const names *found, communicator *ranks, pool *scratch)
{
    size_t size = 0;
    char *packed = NULL;
    byte_buffer all;
    for (size_t i = 0; i < found->count; i++)
        size += strlen(found->items[i]) + 1;
    TRY(ALLOCATE(scratch, packed, size + 1));
    char *end = packed;
    for (size_t i = 0; i < found->count; i++)
        end = stpcpy(end, found->items[i]) + 1;
    TRY(communicator_join(ranks, scratch, packed, size, 1, &all));
    names_free(paths);
    for (size_t at = 0; at < all.size; at += strlen(all.bytes + at) + 1)
        TRY(names_add(paths, all.bytes + at));
    return STATUS_OK;
}

static status expand(names *paths, const char *option_name, communicator *ranks)
{
    names found = {0};
    pool scratch = {0};
    status s = STATUS_OK;
    for (size_t i = 0; !s && communicator_leads(ranks) && i < paths->count; i++)
        if (strcmp(paths->items[i], "none") == 0)
            names_free(&found);
        else
            s = add_matches(&found, paths->items[i], option_name);
    if (s == STATUS_OK)
        s = share_paths(paths, &found, ranks, &scratch);
    names_free(&found);
    pool_free(&scratch);
    return s;
}

status held_out_files_expand(settings *s, communicator *ranks)
{
    TRY(expand(&s->validation_data, "validation-data", ranks));
    return expand(&s->test_data, "test-data", ranks);
}

static status sort_files(const settings *s, names *trained, names *held)
{
    for (size_t i = 0; i < s->data.count; i++) {
        const char *path = s->data.items[i];
        bool is_held = lists_file(&s->validation_data, path) || lists_file(&s->test_data, path);
        TRY(names_add(is_held ? held : trained, path));
    }
    return STATUS_OK;
}

status held_out_files_exclude(settings *s, bool may_remove, const observer *told)
{
    names trained = {0}, held = {0};
    status result = sort_files(s, &trained, &held);
    if (!result && held.count && (!trained.count || !may_remove))
        result = REFUSE("%s is both the training data and held out, which would flatter the model: "
                        "give --%s other files. ffnn_eval scores a model on any file",
                        held.items[0],
                        lists_file(&s->test_data, held.items[0]) ? "test-data" : "validation-data");
    if (!result && held.count) {
        observer_say(told, EVENT_NOTE, "Held out, and so not trained on: %s.",
                     names_describe(&held, 4).text);
        names all = s->data;
        s->data = trained;
        trained = all;
    }
    names_free(&trained);
    names_free(&held);
    return result;
}
