/* The second half of a job whose run has folds. */
#pragma once

#include "run/job_plan.h"

/* Collective, after job_plan. */
status fold_job_work(job *j);
