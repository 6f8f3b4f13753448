/* The settings of a run that goes on. */
#pragma once

#include "run/resume.h"

/* Refuses a setting that differs from the checkpoint's and may not change, and takes those that
 * were left unset from the checkpoint. */
status resume_settings_adopt(resumption *r, const checkpoint *c);
