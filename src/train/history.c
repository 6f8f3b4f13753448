/* A trainer's records, as the text of metrics.csv. */
#include "train/history.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

status history_add_bytes(history *h, const char *text, size_t length)
{
    TRY(RESERVE(h->text, h->capacity, h->length + length + 1));
    memcpy(h->text + h->length, text, length);
    h->length += length;
    h->text[h->length] = '\0';
    return STATUS_OK;
}

status history_add_text(history *h, const char *text)
{
    return history_add_bytes(h, text, strlen(text));
}

static bool is_measured(const trainer *t, metric m)
{
    return m == METRIC_LOSS || (t->plan.validation_rows && metric_is_measured(m, &t->state->model));
}

status history_start(history *h, const trainer *t)
{
    TRY(history_add_text(h, "epoch,step,seconds,lr,train_loss"));
    for (metric m = 0; m < METRIC_COUNT; m++)
        if (is_measured(t, m)) {
            TRY(history_add_text(h, ",val_"));
            TRY(history_add_text(h, metric_names[m]));
        }
    return history_add_text(h, "\n");
}

/* A history keeps the columns that it began with, whatever later jobs can measure. */
static bool has_column(const history *h, metric m)
{
    char name[64];
    size_t length = (size_t)snprintf(name, sizeof name, ",val_%s", metric_names[m]);
    const char *found = memmem(h->text, strcspn(h->text, "\n"), name, length);
    return found && strchr(",\n", found[length]);
}

status history_add_record(history *h, const trainer *t)
{
    size_t step = t->state->position.step;
    char text[160];
    snprintf(text, sizeof text, "%.9g,%zu,%.4f,%.9g,%.9g", plan_epochs(&t->plan, step), step,
             t->state->seconds[TIME_TOTAL], t->record.rate, t->record.train_loss);
    TRY(history_add_text(h, text));
    for (metric m = 0; m < METRIC_COUNT; m++)
        if (has_column(h, m)) {
            double value = t->record.values[m];
            snprintf(text, sizeof text, isfinite(value) ? ",%.9g" : ",", value);
            TRY(history_add_text(h, text));
        }
    return history_add_text(h, "\n");
}

status history_exchange(history *h, archive *a)
{
    pool scratch = {0};
    const char *text = h->text;
    status s = archive_text(a, "/run/history", &scratch, &text);
    if (s == STATUS_OK && !archive_is_writing(a))
        s = history_add_text(h, text);
    pool_free(&scratch);
    return s;
}

void history_free(history *h)
{
    free(h->text);
    *h = (history){0};
}
