#include "server/analysis/faults.h"

#include "common/text.h"

/* A few seconds of load do not show that a card has stopped failing when it is hot. */
static Moment end_of_failed_burn(const Series *series, size_t run) {
    while (run < series->count && !(series->values[run] >= BURN_USUAL_S))
        run++;
    return run < series->count ? series->times[run] : series->replaced_at;
}

/* Reports the failures from `start` on that belong together, and gives the run after them. A worse kind of
 * failure is news, and starts a signal of its own, which no earlier choice covers. */
static size_t report(const Panel *panel, const Series *series, size_t start, Signals *signals) {
    Failure failure = failure_of(series->values[start]);
    size_t end = start + 1, run = end, failed = 1;
    for (; run < series->count && run - end < CALM_RUNS_AFTER_RELAPSE; run++) {
        Failure here = failure_of(series->values[run]);
        if (here > failure)
            break;
        failed += here != FAILURE_NONE;
        end = here != FAILURE_NONE ? run + 1 : end;
    }
    Signal signal = signal_on_runs(KIND_FAILURE, failure == FAILURE_TIMEOUT ? SHAPE_TIMEOUT : SHAPE_FAILED,
                                   panel, series, start, end);
    if (failed < end - start && run == series->count && run - end < CALM_RUNS_AFTER_RELAPSE)
        signal.until = series->replaced_at;
    else if (text_equal(panel->metric.name, BURN_PASSED))
        signal.until = end_of_failed_burn(series, end);
    signal.failure = failure;
    signal.runs = failed;
    /* A wrong result is never an accident. One timeout may be a busy machine, but a burn has it to itself. */
    signal.is_confirmed = failure != FAILURE_TIMEOUT || failed > 1 || metric_is_of_burn(panel->metric.name);
    if (signal.is_confirmed || !signal.until)
        list_add(signals, signal);
    return end;
}

void faults_find(const Panel *panel, const Series *series, Signals *signals) {
    for (size_t run = 0; run < series->count;)
        run = failure_of(series->values[run]) ? report(panel, series, run, signals) : run + 1;
}
