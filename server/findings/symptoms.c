#include "server/findings/symptoms.h"

#define WORSE_THAN_BATCH 1.5 /* a device that lacks so much more than its batch has trouble of its own */

static bool slows(const Signal *health, Area area) {
    if (health->shape == SHAPE_THROTTLE || health->shape == SHAPE_HOT)
        return !area_is_host_side(area);
    return (health->shape == SHAPE_LINK || health->shape == SHAPE_BELOW_LIMIT) && health->area == area;
}

static bool began_together(const Signal *a, const Signal *b, Moment paces) {
    return llabs(a->since - b->since) <= paces * a->device->pace;
}

static bool is_symptom(const Signal *signal, const Signal *of) {
    bool is_own_slowness = of->kind == KIND_OUTLIER || of->kind == KIND_REGRESSION;
    if (!signals_overlap(signal, of))
        return false;
    if (signal->shape == SHAPE_ECC_CORRECTED)
        return of->shape == SHAPE_ECC;
    if (signal->shape == SHAPE_THROTTLE && of->shape == SHAPE_HOT)
        return true;
    if (signal->kind == KIND_HEALTH)
        return is_own_slowness && slows(signal, of->area) &&
               (of->shape != SHAPE_STEP || began_together(signal, of, PACES_APART));
    if (signal->shape == SHAPE_LEVEL && (of->shape == SHAPE_BATCH || of->shape == SHAPE_REFERENCE))
        return signal->is_confirmed <= of->is_confirmed && signal->change >= WORSE_THAN_BATCH * of->change;
    /* A noisy metric takes longer to confirm what another has shown. */
    return is_own_slowness && signal->kind == of->kind && !signal->is_confirmed && of->is_confirmed &&
           began_together(signal, of, 0);
}

static void merge_device(Member *members, size_t count, bool is_for_health) {
    for (Member *member = members; member < members + count; member++) {
        const Member *best = NULL;
        if ((member->signal.kind == KIND_HEALTH) != is_for_health)
            continue;
        for (const Member *other = members; other < members + count; other++)
            if (is_symptom(&member->signal, &other->signal) &&
                (!best || other->signal.is_confirmed > best->signal.is_confirmed))
                best = other;
        if (best) {
            member->link = best->link;
            member->wave = best->wave;
        }
    }
}

void symptoms_merge(Members *members) {
    list_sort(members, members_compare);
    for (size_t start = 0, end = 0; start < members->count; start = end) {
        while (end < members->count &&
               members->items[end].signal.device == members->items[start].signal.device)
            end++;
        merge_device(members->items + start, end - start, false);
        merge_device(members->items + start, end - start, true);
    }
}
