/* A pass over one rank's rows. */
#include "train/rows/own_rows.h"

static status visit_all(const own_rows *o)
{
    row_source *source = o->source;
    range mine = range_part(source->rows, 1, o->ranks->rank, o->ranks->size);
    source->seek(source, mine.begin);
    for (size_t row = mine.begin, run = 0; row < mine.end;) {
        raw_rows rows;
        TRY(source->read(source, mine.end - row, &rows));
        for (size_t i = 0; i < rows.count; i++, row++)
            if (!o->drawn || random_chooses(o->drawn, row, &run))
                TRY(o->visit(o->context, &rows, i));
        TRY(communicator_check_loading(o->ranks));
        TRY(progress_report(o->progress, o->activity,
                            (double)(row - mine.begin) / (double)range_length(mine)));
    }
    return STATUS_OK;
}

status own_rows_visit(const own_rows *o)
{
    if (!o->inputs || !o->source->narrow)
        return visit_all(o);
    o->source->narrow(o->source, o->inputs);
    status s = visit_all(o);
    o->source->narrow(o->source, NULL);
    return s;
}
