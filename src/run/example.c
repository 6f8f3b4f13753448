/* The built-in example. */
#include "run/example.h"

#include <math.h>

#include "base/random.h"
#include "store/archive.h"

enum { POINTS = 3000, ARMS = 3 };

static status write_spirals(archive *a, void *unused)
{
    (void)unused;
    float x[POINTS][2], y[POINTS];
    uint64_t key = random_key(0, RANDOM_EXAMPLE);
    for (size_t i = 0; i < POINTS; i++) {
        double arm = (double)(i % ARMS), radius = 0.1 + 0.9 * random_unit(key, 2 * i);
        double turns = 1.25 * radius + (arm + 0.6 * random_unit(key, 2 * i + 1)) / ARMS;
        x[i][0] = (float)(radius * cos(2 * M_PI * turns));
        x[i][1] = (float)(radius * sin(2 * M_PI * turns));
        y[i] = (float)arm;
    }
    TRY(archive_matrix(a, "x", x[0], POINTS, 2, 2));
    return archive_floats(a, "y", y, POINTS);
}

status example_write(const char *path)
{
    atomic_file draft;
    stamp s = stamp_of(&example_format);
    TRY(archive_write(path, &s, write_spirals, NULL, &draft));
    return atomic_file_commit(&draft);
}
