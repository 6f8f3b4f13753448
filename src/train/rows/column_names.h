/* What a column's name hints at. Where values could mean two things, the name settles it. */
#pragma once

#include <stdbool.h>

/* Such as `t`, `step` or `depth`: a position, along which a target may really change. */
bool name_suggests_position(const char *name);

/* Such as `time`, `ts` or `day`, which may count from any start. */
bool name_suggests_time(const char *name);

/* Such as `date` or `timestamp`. */
bool name_suggests_date(const char *name);

/* Such as `patient` or `SubjectNo`: someone who is measured, and whom new rows will not be of. */
bool name_suggests_subject(const char *name);

/* Such as `store_id` or `site`: one of a fixed set, whose effect a model should learn. */
bool name_suggests_category(const char *name);
