/* What moving from one version to another does to the speed of a metric. */
#pragma once

#include "server/analysis/switches.h"

#define LEAST_MOVED 3 /* with fewer, the version cannot be told from the device */
#define LEAST_STAYED 3
#define LEAST_EFFECT 0.005
#define PROOF_SIGMAS 4 /* a rollout is judged on dozens of metrics at once */

typedef enum {
    VERDICT_NOT_ENOUGH_DATA,
    VERDICT_NO_CHANGE,
    VERDICT_SLOWER,
    VERDICT_FASTER,
} Judgement;

extern const char *const JUDGEMENT_NAMES[];

typedef struct {
    Subject subject;
    const char *from, *to;
    Judgement judgement;
    double effect, error, margin; /* in levels; the 95% interval is effect ± margin */
    double uncorrected;           /* what the devices that moved saw, whatever its cause */
    double scatter;               /* of the effect, from one device to another */
    double before;                /* their typical level on the old version */
    size_t moved, hosts, stayed;
    Moment since;
} Verdict;

typedef LIST_OF(Verdict) Verdicts;

/* Adds one for each pair of versions among the switches. */
void verdicts_add(const Panel *panel, const Switches *switches, Verdicts *verdicts);

/* NULL if no device made that move. */
const Verdict *verdicts_find(const Verdicts *verdicts, Subject subject, const char *from, const char *to);

static inline bool verdict_is_proven(const Verdict *verdict) {
    return verdict && (verdict->judgement == VERDICT_SLOWER || verdict->judgement == VERDICT_FASTER);
}
