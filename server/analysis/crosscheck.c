#include "server/analysis/crosscheck.h"

#include <math.h>
#include <string.h>

#include "common/text.h"
#include "server/analysis/traits.h"

#define TWIN_SHARE 0.8 /* of each of two groups must be in the other, for them to be the same devices */
#define LEAST_TWINS 2
#define LEAST_SHORTFALL 0.015

/* The signals are sorted by device, and `starts` has where each device's begin. */
typedef struct {
    const Devices *cohort;
    Signals *signals;
    size_t *starts;
} Check;

static int by_device(const void *a, const void *b) {
    const Signal *left = a, *right = b;
    int order = ORDER(left->device, right->device);
    order = order ? order : strcmp(left->metric, right->metric);
    order = order ? order : ORDER(left->since, right->since);
    return order ? order : ORDER(left->shape, right->shape);
}

static Signal *find(const Check *check, size_t device, Shape shape, const char *metric) {
    for (size_t i = check->starts[device]; i < check->starts[device + 1]; i++) {
        Signal *signal = &check->signals->items[i];
        if (signal->shape == shape && !signal->until && (!metric || text_equal(signal->metric, metric)))
            return signal;
    }
    return NULL;
}

/* A link that has always been narrow, in the same slot of every host, is narrow by design. */
static void find_narrow_slots(const Check *check, const char *metric) {
    AUTO_FREE bool *is_narrow = array_of(bool, check->cohort->count);
    bool has_any = false;
    for (size_t i = 0; i < check->cohort->count; i++) {
        const Signal *signal = find(check, i, SHAPE_LINK, metric);
        has_any |= is_narrow[i] = signal && signal->since == signal->device->health.items[0].since;
    }
    Trait trait = has_any ? traits_find(check->cohort, is_narrow, NULL) : (Trait){0};
    double usual = 0;
    for (int pass = 0; trait.is_slot && pass < 2; pass++)
        for (size_t i = 0; i < check->cohort->count; i++) {
            Signal *signal = find(check, i, SHAPE_LINK, metric);
            if (!is_narrow[i] || !trait_covers(&trait, signal->device))
                continue;
            usual = fmax(usual, signal->value);
            if (pass == 0 || signal->value < usual)
                continue;
            signal->kind = KIND_PATTERN;
            signal->shape = SHAPE_GROUP;
            signal->is_confirmed = true;
            signal->trait = trait.name;
            signal->trait_value = trait_value(signal->device, trait.name);
        }
    trait_free(&trait);
}

/* The devices that are in a healthy slower group in one metric. */
typedef struct {
    const Signal *first;
    bool *has;
    size_t size;
} Membership;

typedef LIST_OF(Membership) Memberships;

static Memberships list_memberships(const Check *check) {
    Memberships all = {0};
    for (size_t device = 0; device < check->cohort->count; device++)
        for (size_t i = check->starts[device]; i < check->starts[device + 1]; i++) {
            const Signal *signal = &check->signals->items[i];
            if (signal->shape != SHAPE_GROUP || area_is_host_side(signal->area))
                continue;
            size_t place = 0;
            while (place < all.count && !text_equal(all.items[place].first->metric, signal->metric))
                place++;
            if (place == all.count)
                list_add(&all, ((Membership){signal, array_of(bool, check->cohort->count), 0}));
            all.items[place].has[device] = true;
            all.items[place].size++;
        }
    return all;
}

static bool are_twins(const Membership *a, const Membership *b, size_t devices) {
    size_t shared = 0;
    for (size_t i = 0; i < devices; i++)
        shared += a->has[i] && b->has[i];
    return a != b && a->first->area == b->first->area &&
           (double)shared >= TWIN_SHARE * (double)max_u64(a->size, b->size);
}

/* A kind of card shows in several metrics. A device that has its level in only one of them is of the other
 * kind, and slow. */
static void find_impostors(const Check *check) {
    AUTO_FREE Memberships all = list_memberships(check);
    size_t devices = check->cohort->count;
    for (const Membership *own = all.items; own < all.items + all.count; own++) {
        AUTO_FREE bool *is_borne_out = array_of(bool, devices);
        size_t twins = 0;
        for (const Membership *other = all.items; other < all.items + all.count; other++) {
            if (!are_twins(own, other, devices))
                continue;
            twins++;
            for (size_t i = 0; i < devices; i++)
                is_borne_out[i] |= other->has[i];
        }
        for (size_t i = 0; twins >= LEAST_TWINS && i < devices; i++) {
            Signal *signal =
                own->has[i] && !is_borne_out[i] ? find(check, i, SHAPE_GROUP, own->first->metric) : NULL;
            if (!signal || *signal->trait || signal->high > -LEAST_SHORTFALL)
                continue;
            signal->kind = KIND_OUTLIER;
            signal->shape = SHAPE_LEVEL;
            signal->is_confirmed = signal->runs > 1;
        }
    }
    for (size_t i = 0; i < all.count; i++)
        free(all.items[i].has);
}

/* A device that is a little slower in one metric and faster in another of the same part is another kind of
 * card, of which the cohort has too few to make a group. What a device of a faulty group has besides is part
 * of that fault. */
static bool is_moot(const Check *check, size_t device, const Coverage *coverage, const Signal *signal) {
    if (signal->kind == KIND_PATTERN)
        return find(check, device, SHAPE_BATCH, NULL) || find(check, device, SHAPE_REFERENCE, NULL);
    return (signal->shape == SHAPE_LEVEL || signal->shape == SHAPE_BATCH) &&
           !area_is_host_side(signal->area) && signal->area != AREA_OTHER &&
           coverage->is_faster[signal->area] && log1p(signal->change) > -area_tolerances(signal->area)->group;
}

static unsigned normal_areas(const Check *check, size_t device, const Coverage *coverage,
                             const Signal *signal) {
    unsigned areas = 0;
    for (unsigned area = 0; area < AREA_COUNT; area++)
        areas |= (unsigned)(coverage->judged_at[area] >= signal->since) << area;
    for (size_t i = check->starts[device]; i < check->starts[device + 1]; i++) {
        const Signal *other = &check->signals->items[i];
        if (other->kind != KIND_PATTERN && other->kind != KIND_IMPROVEMENT && signals_overlap(signal, other))
            areas &= ~(1U << other->area);
    }
    return areas;
}

void crosscheck_signals(const Devices *cohort, const Coverage *coverage, Signals *signals) {
    Check check = {cohort, signals, array_of(size_t, cohort->count + 1)};
    Signals kept = {0};
    list_sort(signals, by_device);
    for (size_t device = 0, i = 0; device < cohort->count; check.starts[++device] = i)
        while (i < signals->count && signals->items[i].device == cohort->items[device])
            i++;
    find_narrow_slots(&check, "health.pcie_width");
    find_narrow_slots(&check, "health.pcie_generation");
    find_impostors(&check);
    for (size_t device = 0; device < cohort->count; device++)
        for (size_t i = check.starts[device]; i < check.starts[device + 1]; i++) {
            Signal signal = signals->items[i];
            if (is_moot(&check, device, &coverage[device], &signal))
                continue;
            if (signal_is_slowness(&signal))
                signal.normal_areas = normal_areas(&check, device, &coverage[device], &signal);
            list_add(&kept, signal);
        }
    free(check.starts);
    free(signals->items);
    *signals = kept;
}
