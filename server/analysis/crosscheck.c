#include "server/analysis/crosscheck.h"

#include <math.h>
#include <string.h>

#include "common/text.h"

#define TWIN_SHARE 0.8 /* of each of two groups must be in the other, for them to be the same devices */
#define LEAST_TWINS 2
#define LEAST_SHORTFALL 0.015

/* The signals are sorted by device, and `starts` has where each device's begin. */
typedef struct {
    const Devices *devices;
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

static const char *const LINK_METRICS[] = {"health.pcie_width", "health.pcie_generation"};

static Signal *find_always_narrow(const Check *check, size_t device, const char *metric) {
    Signal *signal = find(check, device, SHAPE_LINK, metric);
    return signal && signal->since == signal->device->health.items[0].since ? signal : NULL;
}

/* A link that has always been narrow, in the same slot of every host, is narrow by design. */
static NarrowSlots find_narrow_slots(const Check *check, const char *metric) {
    AUTO_FREE bool *is_narrow = array_of(bool, check->devices->count);
    bool has_any = false;
    for (size_t i = 0; i < check->devices->count; i++)
        has_any |= is_narrow[i] = find_always_narrow(check, i, metric);
    NarrowSlots narrow = {has_any ? traits_find(check->devices, is_narrow, NULL) : (Trait){0}, 0};
    if (!narrow.slots.is_slot)
        trait_free(&narrow.slots);
    for (size_t i = 0; i < check->devices->count; i++)
        if (is_narrow[i] && trait_covers(&narrow.slots, check->devices->items[i]))
            narrow.usual = fmax(narrow.usual, find_always_narrow(check, i, metric)->value);
    return narrow;
}

static void excuse_narrow_slot(const NarrowSlots *narrow, Signal *signal) {
    if (!signal || !trait_covers(&narrow->slots, signal->device) || signal->value < narrow->usual)
        return;
    signal->kind = KIND_PATTERN;
    signal->shape = SHAPE_GROUP;
    signal->is_confirmed = true;
    signal->trait = narrow->slots.name;
    signal->trait_value = trait_value(signal->device, signal->trait);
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
    for (size_t device = 0; device < check->devices->count; device++)
        for (size_t i = check->starts[device]; i < check->starts[device + 1]; i++) {
            const Signal *signal = &check->signals->items[i];
            if (signal->shape != SHAPE_GROUP || area_is_host_side(signal->area))
                continue;
            size_t place = 0;
            while (place < all.count && !text_equal(all.items[place].first->metric, signal->metric))
                place++;
            if (place == all.count)
                list_add(&all, ((Membership){signal, array_of(bool, check->devices->count), 0}));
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

static json_t *find_twins(const Check *check) {
    AUTO_FREE Memberships all = list_memberships(check);
    json_t *twins = json_object();
    for (const Membership *own = all.items; own < all.items + all.count; own++) {
        AUTO(json_t) *others = json_object();
        for (const Membership *other = all.items; other < all.items + all.count; other++)
            if (are_twins(own, other, check->devices->count))
                json_object_set_new(others, other->first->metric, json_null());
        if (json_object_size(others) >= LEAST_TWINS)
            json_object_set(twins, own->first->metric, others);
    }
    for (size_t i = 0; i < all.count; i++)
        free(all.items[i].has);
    return twins;
}

/* A kind of card shows in several metrics. A device that has its level in only one of them is of the other
 * kind, and slow. */
static void find_impostors(const Check *check, size_t device, const json_t *twins) {
    Signal *first = check->signals->items + check->starts[device],
           *end = check->signals->items + check->starts[device + 1];
    for (Signal *signal = first; signal < end; signal++) {
        const json_t *others = signal->shape == SHAPE_GROUP ? json_object_get(twins, signal->metric) : NULL;
        bool is_alone = others && !signal->until && !*signal->trait && !(signal->high > -LEAST_SHORTFALL);
        for (const Signal *other = first; is_alone && other < end; other++)
            is_alone = other->shape != SHAPE_GROUP || !json_object_get(others, other->metric);
        if (!is_alone)
            continue;
        signal->kind = KIND_OUTLIER;
        signal->shape = SHAPE_LEVEL;
        signal->is_confirmed = signal->runs > 1;
    }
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

void design_free(Design *design) {
    for (size_t i = 0; i < COUNT_OF(design->narrow); i++)
        trait_free(&design->narrow[i].slots);
    json_decref(design->twins);
}

static void apply_design(const Check *check, bool is_part, Design *design) {
    for (size_t i = 0; i < COUNT_OF(LINK_METRICS); i++) {
        if (!is_part)
            design->narrow[i] = find_narrow_slots(check, LINK_METRICS[i]);
        for (size_t device = 0; device < check->devices->count; device++)
            excuse_narrow_slot(&design->narrow[i], find_always_narrow(check, device, LINK_METRICS[i]));
    }
    if (!is_part)
        design->twins = find_twins(check);
    for (size_t device = 0; check->signals->count > 0 && device < check->devices->count; device++)
        find_impostors(check, device, design->twins);
}

void crosscheck_signals(const Devices *devices, const Coverage *coverage, bool is_part, Design *design,
                        Signals *signals) {
    Check check = {devices, signals, array_of(size_t, devices->count + 1)};
    Signals kept = {0};
    list_sort(signals, by_device);
    for (size_t device = 0, i = 0; device < devices->count; check.starts[++device] = i)
        while (i < signals->count && signals->items[i].device == devices->items[device])
            i++;
    apply_design(&check, is_part, design);
    for (size_t device = 0; device < devices->count; device++)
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
