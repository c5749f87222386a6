/* Judges a run against its device's baselines. */
#pragma once

#include "agent/parent/check/baselines.h"
#include "agent/parent/run/run.h"

/* From good to bad. A device that cannot be judged must not hide a slow one. */
typedef enum {
    GRADE_OK,
    GRADE_UNKNOWN,
    GRADE_WARNING,
    GRADE_CRITICAL,
} Grade;

/* Losses of speed, as fractions. Neither counts within what the server says is noise. */
typedef struct {
    double warning, critical;
} Limits;

/* Starts as {0}. */
typedef struct {
    Grade grade;
    char *reason;    /* of the worst; NULL while all is well. The caller frees it. */
    double loss;     /* of the worst, where it is a slow result */
    size_t troubles; /* all that are not OK */
    size_t judged;   /* results that had a baseline */
} Judgement;

void judgement_add(Judgement *judgement, Grade grade, const char *format, ...) PRINTF_LIKE(3);

void judgement_of_run(const Run *run, const Baselines *baselines, const Limits *limits, Judgement *judgement);

/* Adds `part` to `whole`, and frees it. */
void judgement_merge(Judgement *whole, Judgement *part);
