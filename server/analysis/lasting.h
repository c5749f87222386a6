/* Keeps a finding from coming and going. A loss that lies at a threshold passes it on one day and not on the
 * next, so one that has been found stays found while half of the threshold is left. Nothing else in analysis
 * depends on an earlier pass. */
#pragma once

#include "server/analysis/standings.h"

static inline bool lasting_applies(const Signal *signal) {
    return (signal->kind == KIND_OUTLIER || signal->kind == KIND_REGRESSION) && signal->is_confirmed &&
           !signal->until;
}

/* `earlier` is such a signal of the series, from the last pass. The series' signals of this pass are those
 * from `start` up to `end`; one of them may be changed, or one added. */
void lasting_keep(const Panel *panel, const Series *series, const Standing *standing, const Signal *earlier,
                  Signals *signals, size_t start, size_t end);
