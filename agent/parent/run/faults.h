/* What a device's health readings say is wrong with it. The server opens findings for the same. */
#pragma once

#include "agent/shared/reading.h"
#include "common/list.h"

/* From good to bad. A device that cannot be judged must not hide a slow one. */
typedef enum {
    GRADE_OK,
    GRADE_UNKNOWN,
    GRADE_WARNING,
    GRADE_CRITICAL,
} Grade;

typedef struct {
    const char *metric; /* as the server's finding names it */
    Grade grade;
    double value;    /* as that finding has it; NAN where any is as bad as another */
    bool is_of_load; /* it may not show again under less load */
    Label text;      /* follows the device's name */
} Fault;

typedef LIST_OF(Fault) Faults;

/* The worst first. The caller frees the items. */
Faults faults_of_health(const Reading *health);
