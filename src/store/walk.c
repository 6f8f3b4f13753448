/* Walks through groups, and knows an object that it has met before. */
#include "store/walk.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "store/conventions.h"

/* Links between groups can give each dataset endlessly many names. */
enum { MOST_GROUP_VISITS = 16, MOST_DEPTH = 64 };

#define QUOTED(number) #number
#define SPELLED(number) QUOTED(number)
#define HDF5_VERSION SPELLED(H5_VERS_MAJOR) "." SPELLED(H5_VERS_MINOR)

typedef struct {
    size_t first_variable, visits;
    bool is_open; /* a group that the walk is inside of */
} known_object;

typedef struct {
    catalog *catalog;
    status (*add)(catalog *c, const found_object *o);
    names keys; /* one for each known object */
    known_object *known;
    size_t capacity, depth;
    const char *group; /* the path of the one being listed */
} walk;

/* A bad version of an object's header is how stray bytes look, so that is damage. */
static herr_t find_unknown_format(unsigned depth, const H5E_error2_t *error, void *found)
{
    (void)depth;
    const char *text = error->desc ? error->desc : "";
    *(bool *)found |= (strstr(text, "version") && !strstr(text, "object header version")) ||
                      strstr(text, "unknown datatype class") || strstr(text, "unknown message");
    return 0;
}

const char *walk_explain_failure(const char *otherwise)
{
    bool is_newer = false;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_unknown_format, &is_newer);
    return is_newer ? "needs a newer HDF5 than ffnn's " HDF5_VERSION ": build ffnn with one, or "
                      "write the file for older readers (libver=\"earliest\" in h5py)"
                    : otherwise;
}

/* HDF5 numbers a linked file anew each time that it opens it, so a file goes by its inode. */
static status identify(walk *w, hid_t object, size_t *index)
{
    char path[PATH_MAX] = "", key[80];
    struct stat file = {0};
    H5Fget_name(object, path, sizeof path);
    stat(path, &file);
    unsigned long long address = 0;
#if H5_VERSION_GE(1, 12, 0)
    H5O_info2_t about = {0};
    H5Oget_info3(object, &about, H5O_INFO_BASIC);
    memcpy(&address, &about.token, sizeof address);
#else
    H5O_info_t about = {0};
    H5Oget_info2(object, &about, H5O_INFO_BASIC);
    address = about.addr;
#endif
    snprintf(key, sizeof key, "%llx %llx %llx", (unsigned long long)file.st_dev,
             (unsigned long long)file.st_ino, address);
    TRY(RESERVE(w->known, w->capacity, w->keys.count + 1));
    if ((*index = names_find(&w->keys, key)) != NAME_ABSENT)
        return STATUS_OK;
    *index = w->keys.count;
    w->known[*index] = (known_object){.first_variable = w->catalog->count};
    return names_add(&w->keys, key);
}

static status describe_broken_link(pool *memory, hid_t group, const char *name,
                                   const H5L_info_t *link, const char **obstacle)
{
    char *value = NULL;
    TRY(ALLOCATE(memory, value, link->u.val_size + 1));
    const char *file = NULL, *target = value;
    H5Lget_val(group, name, value, link->u.val_size, H5P_DEFAULT);
    if (link->type == H5L_TYPE_EXTERNAL)
        H5Lunpack_elink_val(value, link->u.val_size, NULL, &file, &target);
    return pool_format(memory, obstacle,
                       "is a link to %s%s%s, which cannot be opened; put that back, or leave the "
                       "link out with --ignore",
                       target, file ? " in " : "", file ? file : "");
}

/* Whatever cannot be opened stands in the way only of those who want it. */
static status add_unopened(walk *w, hid_t group, const char *name, const H5L_info_t *link,
                           found_object *o)
{
    catalog *c = w->catalog;
    bool is_hard = link->type == H5L_TYPE_HARD;
    o->obstacle = walk_explain_failure(is_hard ? "is damaged; copy or write the file again" : NULL);
    if (c->stamp.format[0])
        return REFUSE("%s is damaged: its contents cannot be listed", c->path);
    if (c->options.as_version_1 && !is_hard)
        return STATUS_OK;
    if (!o->obstacle)
        TRY(describe_broken_link(&c->memory, group, name, link, &o->obstacle));
    return w->add(c, o);
}

static herr_t visit(hid_t group, const char *name, const H5L_info_t *link, void *context);

static status list_group(walk *w, hid_t group, const char *path, size_t index)
{
    size_t most_visits = w->catalog->options.as_version_1 ? 1 : MOST_GROUP_VISITS;
    if (w->known[index].is_open || w->known[index].visits++ >= most_visits)
        return STATUS_OK;
    if (w->depth == MOST_DEPTH)
        return REFUSE("%s has groups more than %d deep", w->catalog->path, MOST_DEPTH);
    const char *outer = w->group;
    w->group = path;
    w->depth++;
    w->known[index].is_open = true;
    herr_t result = H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, visit, w);
    w->known[index].is_open = false;
    w->depth--;
    w->group = outer;
    return result < 0 ? REFUSE("%s is damaged: its contents cannot be listed", w->catalog->path)
                      : (status)result;
}

static status add_opened(walk *w, hid_t object, const H5L_info_t *link, found_object *o)
{
    catalog *c = w->catalog;
    size_t index = 0;
    TRY(identify(w, object, &index));
    o->dataset = object;
    o->first_variable = c->options.as_version_1 ? c->count : w->known[index].first_variable;
    if (H5Iget_type(object) == H5I_DATASET)
        return w->add(c, o);
    if (H5Iget_type(object) != H5I_GROUP)
        return STATUS_OK;
    TRY(conventions_check_group(object, c->path, o->path));
    if (c->options.as_version_1)
        return link->type == H5L_TYPE_HARD ? list_group(w, object, o->path, index) : STATUS_OK;
    if (!conventions_is_sparse(object))
        return list_group(w, object, o->path, index);
    o->obstacle = "is a sparse MATLAB matrix: save it as full(...), or leave it out with --ignore";
    return w->add(c, o);
}

/* A failure's status is positive, which ends the listing and becomes its result. */
static herr_t visit(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    walk *w = context;
    found_object o = {0};
    TRY(pool_format(&w->catalog->memory, &o.path, "%s%s%s", w->group, *w->group ? "/" : "", name));
    w->catalog->draws_on_other_files |= link->type == H5L_TYPE_EXTERNAL;
    hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    if (object < 0)
        return (herr_t)add_unopened(w, group, name, link, &o);
    status s = conventions_hide(object, o.path) ? STATUS_OK : add_opened(w, object, link, &o);
    H5Oclose(object);
    return (herr_t)s;
}

status walk_file(catalog *c, status (*add)(catalog *c, const found_object *o))
{
    walk w = {.catalog = c, .add = add};
    size_t root = 0;
    status s = identify(&w, c->file, &root);
    if (s == STATUS_OK)
        s = list_group(&w, c->file, "", root);
    names_free(&w.keys);
    free(w.known);
    return s;
}
