#include "agent/parent/check/presence.h"

#include "agent/parent/pass/company.h"
#include "agent/parent/pass/selection.h"

#define MOST_DEVICES 1000

bool presence_read_count(const Settings *settings, long long *expected_count, Error *error) {
    return settings_get_number(settings, "expect", 1, MOST_DEVICES, expected_count, error);
}

static const DeviceInfo *find_listed(const Inventory *listing, const char *uid, const char *platform) {
    for (size_t i = 0; i < listing->count; i++)
        if (device_info_is(&listing->items[i].info, uid, platform))
            return &listing->items[i].info;
    return NULL;
}

/* A card that two drivers list counts once. `model` may be NULL. */
static long long count_chosen(const Settings *settings, const Inventory *listing, const char *model) {
    long long count = 0;
    for (size_t i = 0; i < listing->count; i++) {
        const DeviceInfo *device = &listing->items[i].info;
        bool counts = model ? text_equal(device->model, model) : selection_has_device(settings, listing, i);
        for (size_t other = 0; other < i; other++)
            counts &= !selection_has_device(settings, listing, other) ||
                      !company_is_same_hardware(&listing->items[other].info, device);
        count += counts;
    }
    return count;
}

/* The server's list holds until an admin retires the device. */
static void find_missing(const Settings *settings, const Inventory *listing, const Expectations *expected,
                         Judgement *judgement) {
    const char *last = NULL;
    for (size_t i = 0; i < expected->baselines.count; i++) {
        const DeviceInfo *device = &expected->baselines.items[i].device;
        if (*device->uid && !text_equal(device->uid, last) &&
            !find_listed(listing, device->uid, device->platform) && !expectations_retire(expected, device) &&
            selection_names(settings, device))
            judgement_add(judgement, GRADE_CRITICAL, "%s (%s) is missing", last = device->uid, device->model);
    }
}

/* The server has seen that hosts like this one have more. */
static void find_never_seen(const Settings *settings, const Inventory *listing, const Expectations *expected,
                            Judgement *judgement) {
    for (const OpenFinding *f = expected->findings.items;
         f < expected->findings.items + expected->findings.count; f++) {
        const DeviceInfo *like = find_listed(listing, f->uid, f->platform);
        if (text_equal(f->shape, "missing") &&
            (text_equal(f->state, "open") || text_equal(f->state, "acknowledged")) && like &&
            selection_names(settings, like) &&
            (double)count_chosen(settings, listing, like->model) < f->reference) {
            judgement_add(judgement, GRADE_CRITICAL, "the %s finding %s: %s", f->state, f->id, f->title);
            return;
        }
    }
}

void presence_judge(const Settings *settings, const Inventory *listing, const Expectations *expected,
                    long long expected_count, Judgement *judgement) {
    long long count = count_chosen(settings, listing, NULL);
    size_t before = judgement->troubles;
    Error unmatched = {.message = "no OpenCL device was found"};
    for (size_t i = 0; i < listing->broken.count; i++)
        judgement_add(judgement, GRADE_CRITICAL, "%s", listing->broken.items[i].fault);
    find_missing(settings, listing, expected, judgement);
    if (count < expected_count)
        judgement_add(judgement, GRADE_CRITICAL, "%lld of the %lld expected devices %s there", count,
                      expected_count, count == 1 ? "is" : "are");
    else if (expected_count == 0)
        find_never_seen(settings, listing, expected, judgement);
    if (judgement->troubles == before &&
        (listing->count == 0 || !selection_check_devices(settings, listing, &unmatched)))
        judgement_add(judgement, GRADE_CRITICAL, "%s", unmatched.message);
}
