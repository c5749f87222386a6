/* One metric's outcome on one device. docs/openapi.json has what each part becomes in a run document. */
#pragma once

#include "agent/shared/burn.h"
#include "agent/shared/space.h"
#include "common/area.h"
#include "common/error.h"
#include "common/list.h"
#include "common/stats.h"

typedef struct {
    const char *name;
    int method; /* raise it with any change that moves the value */
    Area area;
    const char *unit;
    enum {
        HIGHER_IS_BETTER,
        LOWER_IS_BETTER
    } better;
    const char *description;
} Metric;

/* From the third on, something went amiss. */
typedef enum {
    STATUS_OK,
    STATUS_UNSUPPORTED,
    STATUS_SKIPPED,
    STATUS_FAILED,
    STATUS_TIMEOUT
} Status;

/* Why a result has no value. It decides the status. */
typedef enum {
    REASON_NONE,
    REASON_WRONG_RESULT,
    REASON_ERROR,
    REASON_BUILD,
    REASON_CRASH,
    REASON_DRIVER,
    REASON_TIMEOUT,
    REASON_ALLOCATION,
    REASON_BUSY,
    REASON_STOPPED,
    REASON_HUNG,
    REASON_NOT_OFFERED,
    REASON_UNVERIFIED, /* a kernel that is new to this kind of device failed, and may itself be at fault */
    REASON_NO_OVERLAP, /* another device did not work while this one was measured beside it */
    REASON_LOST,       /* the card fell off the bus */
    REASON_HOT,        /* it had to rest so as not to overheat */
    REASON_HEALTH,     /* under a burn it drooped, or its sensors told of a fault */
    REASON_INCOMPLETE, /* a burn left something untested */
    REASON_COUNT,
} Reason;

typedef enum {
    STOP_NONE,         /* the samples are not the sampler's */
    STOP_CONVERGED,    /* the interval became tight */
    STOP_BUDGET,       /* the time ran out first */
    STOP_SAMPLE_LIMIT, /* SAMPLER_MAX_SAMPLES came first */
    STOP_COUNT,
} Stop;

extern const char *const STATUS_NAMES[], *const REASON_CODES[REASON_COUNT], *const STOP_NAMES[STOP_COUNT];

/* How the samples were taken. */
typedef struct {
    Stop stop;
    bool by_events, has_settled;
    size_t warm_up_launches, launches_per_sample;
    double cold_by_host, cold_by_events; /* 0 where there is none */
} Sampling;

typedef struct {
    char text[1024];
    bool is_warning; /* it tells of a fault, or of a reason to doubt the value */
} Note;

/* A number that explains the value but is no metric of its own. The name carries the unit. */
typedef struct {
    Label name;
    double value;
} Fact;

typedef struct {
    char label[32], unit[16];
    bool is_log;
} CurveAxis;

typedef struct {
    enum {
        CURVE_LINE,
        CURVE_BARS,
        CURVE_SPANS
    } kind;
    Label title;
    CurveAxis x, y;
} Curve;

/* A line has `x` and `y`, a bar `label` and `y`, and a span `label` and both ends. */
typedef struct {
    size_t curve;
    Label series, label;
    double x, y;
} CurvePoint;

/* The local size to use for a job. */
typedef struct {
    Label job, local;
    bool is_padded;
    double gain;
} Advice;

/* Starts as {metric}. Only `metric` and the lists point anywhere, so that it can pass between processes. */
typedef struct {
    const Metric *metric;
    Reason reason;
    char message[sizeof((Error){0}).message]; /* that reason, for people */
    bool has_value;
    double value;
    Summary summary; /* of the samples; an interval needs STATS_LEAST_FOR_INTERVAL */
    Sampling sampling;
    Tuning tuning;
    uint64_t buffer_bytes;
    Label verdict;
    Label instruction;  /* that a matrix product ran on */
    unsigned fallbacks; /* faster instructions that the device should have, and that could not be used */
    unsigned company;   /* devices that worked while it was sampled, its own included; 0 if it was alone */
    Numbers samples;
    LIST_OF(Note) notes;
    LIST_OF(Fact) facts;
    LIST_OF(Curve) curves;
    LIST_OF(CurvePoint) points;
    LIST_OF(Advice) advice;
    LIST_OF(Mismatch) mismatches; /* the first few that a burn found */
} Result;

#define RESULT_LISTS(EACH)                                                                                   \
    EACH(samples) EACH(notes) EACH(facts) EACH(curves) EACH(points) EACH(advice) EACH(mismatches)

void result_free(Result *result);
Status result_status(const Result *result);

/* Its metric's, and more with a fallback or in company. That makes a series of its own, so that a slower
 * instruction or a fuller host does not pass for a slower device. */
int result_method(const Result *result);

/* Each drops all that the result holds. */
void result_give_up(Result *result, Reason reason, const char *message);
void result_fail(Result *result, const Error *error);

/* A value that is not finite is none. */
void result_set_value(Result *result, double value);

/* The value of `work` done in `seconds`: see evidence.h. */
double result_value_of(const Result *result, double work, double seconds);

void result_add_note(Result *result, const char *format, ...) PRINTF_LIKE(2);
void result_add_warning(Result *result, const char *format, ...) PRINTF_LIKE(2);
void result_add_fact(Result *result, const char *name, double value);

/* NAN if it has none of that name. */
double result_fact(const Result *result, const char *name);

/* Points go to the curve that was added last. A series starts with its first point. `label` may be NULL. */
void result_add_curve(Result *result, Curve curve);
void result_add_point(Result *result, const char *series, const char *label, double x, double y);
