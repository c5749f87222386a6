#include "server/analysis/outliers.h"

#include <math.h>

#include "server/analysis/levels.h"

#define PEERS_FOR_GOOD_EVIDENCE 5

static void report(const Panel *panel, const Series *series, const Standing *standing, double offset,
                   size_t end, Signals *signals) {
    double normal = standing->reference - offset, slow = standing->level - offset;
    size_t start = 0;
    while (start + 1 < end && series->values[start] > (normal + slow) / 2)
        start++;
    Signal signal = signal_on_runs(KIND_OUTLIER, SHAPE_LEVEL, panel, series, start, end);
    signal_set_levels(&signal, &panel->metric, standing->level, standing->reference,
                      hypot(standing->error, standing->reference_error));
    signal.peers = standing->peers + standing->is_alone;
    signal.is_weak = standing->is_alone || standing->peers < PEERS_FOR_GOOD_EVIDENCE;
    signal.is_confirmed = !levels_may_be_spikes(panel, series, start, end, normal, slow);
    if (signal.is_confirmed || !signal.until)
        list_add(signals, signal);
}

size_t outliers_find(const Panel *panel, const Series *series, const Course *course, const Standing *first,
                     const Standing *last, Signals *signals) {
    bool was_slow = standing_is_slow(first, first->level), has_fallen = false;
    for (size_t i = 0; i < course->moves.count; i++) {
        const Move *move = &course->moves.items[i];
        has_fallen |= move->to < move->from;
        bool stays_slow = i + 1 == course->moves.count && standing_is_slow(last, last->level);
        if (was_slow && move->to > move->from && !standing_is_slow(first, move->to) && !stays_slow) {
            report(panel, series, first, 0, move->start, signals);
            return move->start;
        }
    }
    /* A device that began like the others and fell behind has a regression, which says more. */
    if (standing_is_slow(last, last->level) && (was_slow || !has_fallen))
        report(panel, series, last, series->driver_offset, series->count, signals);
    return 0;
}
