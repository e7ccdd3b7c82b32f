/* Small uses of each part of the libraries, for the sweeps to break. */
#ifndef FAULTS_JOBS_H
#define FAULTS_JOBS_H

#include "../support/runtime.h"

struct job {
    const char *name;
    /* Works on `test_context`, in the folder of the suite. It asserts nothing and releases nothing.
     * Success promises that, after a finish, all of `job_result` is JOB_ANSWER. */
    clutil_status (*run)(void);
    const char *memory;  /* each device's budget, or NULL */
    bool from_the_start; /* faults reach the open too, and the disk cache starts empty */
    bool builds;         /* otherwise the suite's kernels are built before the faults begin */
};

enum { JOB_ANSWER = 13, JOB_COUNT = 12 };

extern const struct job jobs[JOB_COUNT];
extern int job_result[INTS];

/* Writes the files that the jobs read. */
void jobs_prepare(void);

#endif
