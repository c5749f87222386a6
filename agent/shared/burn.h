/* What the parent and a worker say to each other in a burn. The parent keeps the time and the record, so that
 * a worker which hangs or dies takes nothing with it. */
#pragma once

#include "agent/shared/label.h"

typedef enum {
    PHASE_MATRIX,
    PHASE_VECTOR,
    PHASE_MEMORY,
    PHASE_TRANSFER,
    PHASE_STEPS, /* between idle and the first of the two arithmetic loads that the device has */
    PHASE_COUNT,
} Phase;

extern const char *const PHASE_NAMES[PHASE_COUNT];

/* The worker is ready again after each. It goes on with a phase until the next order comes. */
typedef struct {
    enum {
        BURN_NOTHING, /* the order is not about a burn */
        BURN_SET_UP,
        BURN_RUN,
        BURN_REST,
        BURN_FINISH, /* checks what the memory still holds */
    } action;
    Phase phase;
    uint64_t free_bytes; /* of the device, by its sensors; 0 if they do not say */
    double memory_s;     /* how long the memory will be tested */
} BurnOrder;

/* Checked work since the last such event. One without any says that the worker has entered the phase. */
typedef struct {
    Phase phase;
    double work, seconds;  /* in 10^9 operations or bytes, and the device's time for them */
    uint64_t tested_bytes; /* of memory, if a pass over all of them has just ended */
    unsigned steps;        /* from idle to full load */
} Effort;

/* What one check found wrong, and the first place where it did. */
typedef struct {
    Phase phase;
    double at_s;    /* into the burn; the parent sets it */
    uint64_t count; /* of words or work-items */
    enum {
        PLACE_UNKNOWN,
        PLACE_ADDRESS, /* in bytes, from the start of what is tested */
        PLACE_WORK_ITEM,
    } kind;
    uint64_t place;
    unsigned unit; /* the compute unit's number and 1; 0 if it is not known */
    uint32_t found, expected;
    Label pattern; /* blank for arithmetic */
} Mismatch;

/* Such as "12.4 s, memory: 1 wrong word at address 0x1f00, ...". The caller frees it. */
char *mismatch_describe(const Mismatch *mismatch);
