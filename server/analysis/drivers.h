/* Driver verdicts: what moving from one version to another does to a metric. */
#pragma once

#include "server/analysis/signal.h"

typedef enum {
    VERDICT_NOT_ENOUGH_DATA,
    VERDICT_NO_CHANGE,
    VERDICT_SLOWER,
    VERDICT_FASTER,
} Judgement;

extern const char *const JUDGEMENT_NAMES[];

typedef struct {
    const char *from, *to;
    Judgement judgement;
    double effect, margin; /* in levels; the 95% interval is effect ± margin */
    double uncorrected;    /* what the devices that moved saw, whatever its cause */
    double scatter;        /* of the effect, from one device to another */
    double before;         /* their typical level on the old driver */
    size_t moved, hosts, stayed;
    Moment since;
} Verdict;

typedef LIST_OF(Verdict) Verdicts;

/* Adds a signal for each device that a harmful driver slowed. Then takes each proven effect out of the
 * series, so that it is not found again device by device. */
Verdicts drivers_judge(Panel *panel, Signals *signals);

/* Whether a step that is left at that run is only this device's share of a proven effect. */
bool drivers_explain(const Verdicts *verdicts, const Series *series, size_t run, double size);
