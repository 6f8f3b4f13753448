/* Reading a source of validation or test rows. */
#include "train/rows/held_out_rows.h"

status held_out_rows_load(holdout *h, census *seen, row_source *source, communicator *ranks,
                          const progress *p, held_out_totals *totals)
{
    uint64_t fingerprint = 0;
    TRY(census_start(seen, source));
    if (source->seek)
        source->seek(source, 0);
    for (raw_rows rows = {.count = 1}; rows.count;) {
        TRY(source->read(source, SIZE_MAX, &rows));
        for (size_t i = 0; i < rows.count; i++)
            if ((rows.first + i) % ranks->size == ranks->rank) {
                size_t before = h->count;
                fingerprint += raw_rows_fingerprint(&rows, i);
                TRY(holdout_add(h, &rows, i));
                if (h->count > before && holdout_weight(h, before) != 0)
                    census_add(seen, &rows, i);
            }
        TRY(progress_report(p, "loading held-out rows", 0));
    }
    uint64_t sums[] = {fingerprint, h->count, h->new_labels};
    TRY(communicator_sum_words(ranks, sums, COUNT_OF(sums)));
    *totals = (held_out_totals){sums[0], sums[1], sums[2]};
    return census_merge(seen, ranks);
}
