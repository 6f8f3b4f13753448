/* What kind of column some texts make. CSV cells and HDF5 strings are judged by this one rule. */
#pragma once

#include "formats/text/cell.h"
#include "model/features/schema.h"

typedef struct {
    column_kind kind; /* a number, a date or a category */
    bool has_strays;  /* texts that are not of that kind */
} column_verdict;

/* `counts` has the texts of each cell_kind. Most of them decide, and words lose a tie. */
static inline column_verdict column_judge(const size_t counts[CELL_KINDS])
{
    size_t numbers = counts[CELL_NUMBER], dates = counts[CELL_DATE], words = counts[CELL_WORD];
    if (words > numbers + dates + counts[CELL_AMBIGUOUS])
        return (column_verdict){COLUMN_CATEGORY, false};
    return (column_verdict){dates > numbers ? COLUMN_DATE : COLUMN_NUMBER,
                            words || (numbers && dates)};
}
