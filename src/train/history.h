/* A trainer's records, as the text of metrics.csv. */
#pragma once

#include "train/trainer.h"

/* A zeroed history is empty. */
typedef struct {
    char *text;
    size_t length, capacity;
} history;

status history_add_bytes(history *h, const char *text, size_t length);
status history_add_text(history *h, const char *text);

/* Adds the header, and the trainer's latest record. */
status history_start(history *h, const trainer *t);
status history_add_record(history *h, const trainer *t);

status history_exchange(history *h, archive *a);
void history_free(history *h);
