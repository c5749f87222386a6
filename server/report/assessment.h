/* Passes or fails one device, from what analysis has found. It passes only on evidence of good. */
#pragma once

#include "server/views/survey.h"

/* From good to bad. */
typedef enum {
    ACCEPTANCE_PASS,
    ACCEPTANCE_UNTESTED,
    ACCEPTANCE_FAIL,
} Acceptance;

extern const char *const ACCEPTANCE_NAMES[];

/* How a device stands against one kind of norm. */
typedef struct {
    size_t metrics;
    double change;      /* of the worst of them that the device alone decides; NAN if there is none */
    const char *metric; /* that one */
    bool is_of_device;  /* some metric is one that the host has no say in */
    bool has_failed;
} Held;

/* Starts with `row`, one of load_report_rows. */
typedef struct {
    const json_t *row;
    Held siblings, reference;
    size_t sibling_count, metrics;
    bool is_unhealthy, is_below_limit;
    Acceptance verdict;
    Texts reasons; /* for all that is no pass, and what an admin has accepted */
} Assessment;

/* For each of the device's entries. `references` are those of baselines_of_models. */
void assessment_add_entry(Assessment *assessment, const Entry *entry, const json_t *references);

/* The pinned reference's value for the entry; NAN if there is none. */
double assessment_reference_of(const Entry *entry, const json_t *references);

/* After the last entry. `burn_s` is the least length of the burn that it must have passed, or 0. */
void assessment_conclude(Assessment *assessment, double burn_s);

/* The lower of its shares of its limits, in percent; NAN if it has none. */
double assessment_limit_share(const Assessment *assessment);
