/* Letting time pass in a job. */
#pragma once

#include "base/job.h"

void job_sleep(struct job *job, uint64_t ms); /* as part of the current step */
