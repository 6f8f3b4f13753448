/* The files that a run writes. The checkpoint is the commit point: the others follow from it. */
#pragma once

#include "train/run.h"

/* The lead's. Writes the checkpoint, and then the other files with this status. */
status outputs_save(run *r, const char *status_name);

/* The lead's. Writes model.h5, metrics.csv, settings.json and, last, summary.json. */
status outputs_publish(run *r, const char *status_name);

/* Adds the header, or the run's latest record, to its history and to the live metrics.csv. */
status outputs_start_history(run *r);
status outputs_add_record(run *r);

/* What summary.json says, as long as none of the run's files is missing. */
bool outputs_status_is(const folder *f, const char *status_name);
