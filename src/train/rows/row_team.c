/* A rank's threads at work on one batch of raw rows. */
#include "train/rows/row_team.h"

#include "base/threads.h"

enum { FEWEST_SHARED_VALUES = 16 << 10 };

typedef struct {
    raw_rows rows;
    range some;
    size_t threads;
    row_work work;
    void *context;
    atomic_bool has_failed;
} team;

size_t row_team_size(const raw_rows *rows, size_t count, size_t threads)
{
    const schema *columns = rows->source->schema;
    size_t values = count * (columns->inputs.width + columns->targets.width);
    return values < FEWEST_SHARED_VALUES || pinning_team_is_crowded() ? 1 : threads;
}

static place_text nowhere(const raw_rows *rows, size_t i)
{
    (void)rows, (void)i;
    return (place_text){""};
}

static void take_part(void *context, size_t thread)
{
    team *t = context;
    range mine = range_part(range_length(t->some), 1, thread, t->threads);
    for (size_t i = t->some.begin + mine.begin; i < t->some.begin + mine.end; i++)
        if (t->work(t->context, &t->rows, i, thread)) {
            t->has_failed = true;
            return;
        }
}

/* Only the caller's thread may ask a source where a row is, and it alone can leave a message. So
 * after a failure it goes through the rows again. */
status row_team_run(const raw_rows *rows, range some, size_t threads, row_work work, void *context)
{
    if (row_team_size(rows, range_length(some), threads) > 1) {
        row_source silent = *rows->source;
        silent.place = nowhere;
        team t = {*rows, some, threads, work, .context = context};
        t.rows.source = &silent;
        threads_run(threads, take_part, &t);
        if (!t.has_failed)
            return STATUS_OK;
    }
    for (size_t i = some.begin; i < some.end; i++)
        TRY(work(context, rows, i, 0));
    return STATUS_OK;
}
