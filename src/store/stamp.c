/* The versions of ffnn's formats, and what a file requires of its reader. */
#include "store/stamp.h"

#include <stdio.h>
#include <string.h>

#include "base/sizes.h"

// clang-format off
const own_format
    dataset_format     = {"ffnn-dataset",     1},
    example_format     = {"ffnn-example",     1},
    predictions_format = {"ffnn-predictions", 1},
    model_format       = {"ffnn-model",       2},
    checkpoint_format  = {"ffnn-checkpoint",  2},
    settings_format    = {"ffnn-settings",    1},
    summary_format     = {"ffnn-summary",     1},
    trials_format      = {"ffnn-trials",      1},
    sample_format      = {"ffnn-sample",      1};
// clang-format on

static const own_format *const hdf5_formats[] = {
    &dataset_format, &example_format, &predictions_format, &model_format, &checkpoint_format};

stamp stamp_of(const own_format *format)
{
    stamp s = {.version = format->version};
    snprintf(s.format, sizeof s.format, "%s", format->name);
    return s;
}

bool stamp_is(const stamp *s, const own_format *format)
{
    return strcmp(s->format, format->name) == 0;
}

/* Takes the next name from `*rest`, a list that it cuts up. NULL is the end. */
static const char *next_requirement(char **rest)
{
    return strtok_r(*rest, " ", rest);
}

bool stamp_requires(const stamp *s, const char *name)
{
    stamp copy = *s;
    char *rest = copy.requirements;
    for (const char *listed; (listed = next_requirement(&rest));)
        if (strcmp(listed, name) == 0)
            return true;
    return false;
}

void stamp_require(stamp *s, const char *name)
{
    if (stamp_requires(s, name))
        return;
    size_t at = strlen(s->requirements);
    snprintf(s->requirements + at, sizeof s->requirements - at, "%s%s", at ? " " : "", name);
}

static status check_version(const stamp *s, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(hdf5_formats); i++) {
        if (!stamp_is(s, hdf5_formats[i]))
            continue;
        if (s->version <= hdf5_formats[i]->version)
            return STATUS_OK;
        return REFUSE("%s has format version %lld, and this ffnn reads up to version %d: use a "
                      "newer ffnn",
                      path, (long long)s->version, hdf5_formats[i]->version);
    }
    return REFUSE("%s has the format '%s', which this ffnn does not know: use a newer ffnn", path,
                  s->format);
}

status stamp_check(const stamp *s, bool (*understands)(const char *name), const char *path)
{
    TRY(check_version(s, path));
    stamp copy = *s;
    char *rest = copy.requirements;
    for (const char *name; (name = next_requirement(&rest));)
        if (!understands || !understands(name))
            return REFUSE("%s requires '%s', which this ffnn lacks: use a newer ffnn", path, name);
    return STATUS_OK;
}
