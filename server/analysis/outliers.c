#include "server/analysis/outliers.h"

#include <math.h>

#include "server/analysis/levels.h"
#include "server/analysis/traits.h"

#define PEERS_FOR_GOOD_EVIDENCE 5

static Signal describe(Kind kind, Shape shape, const Panel *panel, const Series *series,
                       const Standing *standing, size_t start, size_t end) {
    Signal signal = signal_on_runs(kind, shape, panel, series, start, end);
    double offset = end == series->count ? series->driver_offset : 0;
    signal_set_levels(&signal, &panel->metric, standing->level + offset,
                      (kind == KIND_PATTERN ? standing->norm : standing->reference) + offset,
                      hypot(standing->error, standing->reference_error));
    signal.peers = standing->peers;
    signal.trait = standing->trait ? standing->trait : "";
    signal.trait_value = trait_value(series->device, signal.trait);
    return signal;
}

static void report(const Panel *panel, const Series *series, const Standing *standing, size_t end,
                   Signals *signals) {
    size_t start = 0;
    while (start + 1 < end && series->values[start] > (standing->reference + standing->level) / 2)
        start++;
    Signal signal = describe(KIND_OUTLIER, standing->shape, panel, series, standing, start, end);
    signal.is_weak = standing->peers < PEERS_FOR_GOOD_EVIDENCE && standing->shape != SHAPE_REFERENCE;
    signal.is_confirmed =
        !levels_may_be_spikes(panel, series, start, end, standing->reference, standing->level);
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
            report(panel, series, first, move->start, signals);
            return move->start;
        }
    }
    /* A device that began like the others and fell behind has a regression, which says more. */
    if (standing_is_slow(last, last->level) && (was_slow || !has_fallen))
        report(panel, series, last, series->count, signals);
    else if (!isnan(last->norm) && !has_fallen && !series->replaced_at)
        list_add(signals, describe(KIND_PATTERN, SHAPE_GROUP, panel, series, last, 0, series->count));
    return 0;
}
