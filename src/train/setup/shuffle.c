/* The default --shuffle-block and --shuffle-window. */
#include "train/setup/shuffle.h"

#include <math.h>

enum { WINDOW_BLOCKS = 8, LARGE_BYTES = 1 << 29 };

/* A window is the geometric mean of this and the table: 32 MB of 2 GB, and 700 MB of a terabyte.
 * So its share of the table falls, while the reads and writes of its blocks grow longer. */
static const double WINDOW_SCALE = 512e3;

status shuffle_suggest(settings *s, const schema *columns, size_t rows)
{
    double row_bytes = (double)((columns->inputs.width + columns->targets.width) * sizeof(float));
    double bytes = (double)rows * row_bytes;
    if (bytes <= LARGE_BYTES && !settings_has(s, "shuffle-block") &&
        !settings_has(s, "shuffle-window"))
        return STATUS_OK;
    double steps = sqrt(bytes * WINDOW_SCALE) / ((double)s->batch_size * row_bytes);
    TRY(settings_suggest(s, "shuffle-block", "%.0f", fmax(floor(steps / WINDOW_BLOCKS), 1)));
    return settings_suggest(s, "shuffle-window", "%d", WINDOW_BLOCKS);
}
