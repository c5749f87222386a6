/* Judges a device's results and health by what is expected of it, for `check` and `burn`. */
#pragma once

#include "agent/parent/check/evidence.h"
#include "agent/parent/check/expectations.h"
#include "agent/parent/run/faults.h"

/* Starts as {0}. */
typedef struct {
    Grade grade;
    char reason[600]; /* of the worst; "" while all is well */
    double loss;      /* of the worst, where it is a slow result */
    size_t troubles;  /* all that are not OK */
    size_t judged;    /* results that had a norm */
} Judgement;

/* Losses of speed are fractions. Neither counts within what the server says is noise. */
typedef struct {
    double warning, critical;
    Expectations expected;
} Judge;

bool judge_read_limits(const Settings *settings, Judge *judge, Error *error);

void judgement_add(Judgement *judgement, Grade grade, const char *format, ...) PRINTF_LIKE(3);

/* `whose` names the norm, as in "slower than its past". */
void judge_against(const Judge *judge, const DeviceInfo *device, const Outcome *outcome, Norm norm,
                   const char *whose, Judgement *judgement);

/* A value is held against the device's past and its cohort, or without those against the pinned reference, or
 * without that against its limit. */
void judge_outcome(const Judge *judge, const DeviceInfo *device, const Outcome *outcome,
                   Judgement *judgement);

/* A fault that an admin has accepted counts only once it has grown worse. */
void judge_health(const Judge *judge, const DeviceInfo *device, const Reading *health, Judgement *judgement);

/* The server's open and acknowledged findings on the device. */
void judge_findings(const Judge *judge, const DeviceInfo *device, Judgement *judgement);

/* A burn that failed here counts by itself, unless the server has a finding on it to go by. */
void judge_failed_burn(const Judge *judge, const DeviceInfo *device, const Outcome *burn,
                       Judgement *judgement);

/* Prints the verdict in one line, as Nagios wants it, and gives the exit code. `all_is_well` stands in for a
 * reason, and `remark` may be NULL. */
int judgement_print(const Judgement *judgement, const char *all_is_well, const char *remark, size_t devices,
                    FILE *stream);

extern const char *const GRADE_WORDS[];
