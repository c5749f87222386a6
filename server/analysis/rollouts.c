#include "server/analysis/rollouts.h"

#include "common/text.h"
#include "server/analysis/verdicts.h"

#define RECENT (30 * DAY)
#define TELLING_SHARE 0.02

static Rollout *rollout_of(Rollouts *rollouts, Subject subject, const char *from, const char *to) {
    for (Rollout *rollout = rollouts->items; rollout < rollouts->items + rollouts->count; rollout++)
        if (rollout->subject == subject && text_equal(rollout->from, from) && text_equal(rollout->to, to))
            return rollout;
    list_add(rollouts, ((Rollout){subject, from, to, .since = INT64_MAX}));
    return &rollouts->items[rollouts->count - 1];
}

static Moment settled_at(const Device *device, Moment since) {
    size_t run = device->runs.count;
    while (run > 0 && device->runs.items[run - 1] >= since)
        run--;
    for (run += SWITCH_WINDOW; run < device->runs.count; run++)
        if (device_count_runs(device, since, device->runs.items[run]) >= SWITCH_WINDOW)
            return device->runs.items[run];
    return INT64_MAX;
}

static void add_moves(Rollouts *rollouts, const Device *device, Subject subject) {
    const VersionPeriods *versions = &device->versions[subject];
    for (size_t i = 1; i < versions->count; i++) {
        const VersionPeriod *old = &versions->items[i - 1], *new = &versions->items[i];
        if (!*old->version || !*new->version)
            continue;
        Rollout *rollout = rollout_of(rollouts, subject, old->version, new->version);
        list_add(&rollout->movers,
                 ((Mover){device, old->since, new->since, i + 1 < versions->count ? new[1].since : INT64_MAX,
                          settled_at(device, new->since)}));
    }
}

static bool changes_at(const Device *device, Subject subject, Moment time) {
    const char *before = device_version_at(device, subject, time - 1);
    return *before && !text_equal(before, device_version_at(device, subject, time));
}

static void summarise(Rollout *rollout, const Devices *cohort, Moment newest) {
    size_t along[SUBJECT_COUNT] = {0};
    for (const Mover *mover = rollout->movers.items; mover < rollout->movers.items + rollout->movers.count;
         mover++) {
        bool is_first = mover == rollout->movers.items;
        rollout->devices += is_first || mover->device != mover[-1].device;
        rollout->hosts += is_first || mover->device->host_id != mover[-1].device->host_id;
        rollout->since = mover->since < rollout->since ? mover->since : rollout->since;
        rollout->is_recent |= mover->until == INT64_MAX && mover->since >= newest - RECENT;
        for (Subject other = SUBJECT_DRIVER; other < SUBJECT_COUNT; other++)
            along[other] += other != rollout->subject && changes_at(mover->device, other, mover->since);
    }
    for (size_t other = 0; other < SUBJECT_COUNT; other++)
        if (2 * along[other] > rollout->movers.count)
            rollout->along_with = SUBJECT_NAMES[other];
    rollout->least_devices = min_u64(LEAST_MOVED, cohort->count);
    for (size_t i = 0; i < cohort->count; i++)
        rollout->left_devices +=
            text_equal(device_version_at(cohort->items[i], rollout->subject, INT64_MAX), rollout->from);
}

Rollouts rollouts_list(const Devices *cohort) {
    Rollouts rollouts = {0};
    Moment newest = 0;
    for (size_t i = 0; i < cohort->count; i++) {
        const Device *device = cohort->items[i];
        newest = device_last_run(device) > newest ? device_last_run(device) : newest;
        for (Subject subject = SUBJECT_DRIVER; subject < SUBJECT_COUNT; subject++)
            add_moves(&rollouts, device, subject);
    }
    for (size_t i = 0; i < rollouts.count; i++)
        summarise(&rollouts.items[i], cohort, newest);
    return rollouts;
}

void rollouts_free(Rollouts *rollouts) {
    for (Rollout *rollout = rollouts->items; rollout < rollouts->items + rollouts->count; rollout++) {
        for (size_t i = 0; i < TROUBLE_COUNT; i++) {
            free(rollout->evidence[i].devices.items);
            free(rollout->evidence[i].metrics.items);
        }
        free(rollout->movers.items);
    }
    free(rollouts->items);
}

void rollout_note(Rollout *rollout, Trouble trouble, const Device *device, const char *metric,
                  double change) {
    Evidence *evidence = &rollout->evidence[trouble];
    evidence->is_found = true;
    if (device)
        list_add(&evidence->devices, device);
    if (!metric)
        return;
    size_t place = 0;
    while (place < evidence->metrics.count && !text_equal(evidence->metrics.items[place], metric))
        place++;
    if (place == evidence->metrics.count)
        list_add(&evidence->metrics, metric);
    if (change < evidence->change) {
        evidence->metrics.items[place] = evidence->metrics.items[0];
        evidence->metrics.items[0] = metric;
        evidence->change = change;
    }
}

void rollout_note_need(Rollout *rollout, Trouble trouble, const char *metric, size_t devices, size_t runs) {
    Evidence *evidence = &rollout->evidence[trouble];
    rollout_note(rollout, trouble, NULL, metric, 0);
    evidence->needs_devices = max_u64(evidence->needs_devices, devices);
    evidence->needs_runs = max_u64(evidence->needs_runs, runs);
}

const Mover *rollout_mover(const Rollout *rollout, const Device *device, Moment time) {
    const Mover *movers = rollout->movers.items;
    size_t low = 0, high = rollout->movers.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (movers[middle].device < device)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < rollout->movers.count && movers[low].device == device; low++)
        if (!time || (movers[low].since <= time && time < movers[low].until))
            return &movers[low];
    return NULL;
}

bool rollout_is_telling(const Rollout *rollout, size_t devices) {
    return devices > 0 && (double)devices >= TELLING_SHARE * (double)rollout->devices;
}

static int by_address(const void *a, const void *b) {
    return ORDER(*(const Device *const *)a, *(const Device *const *)b);
}

size_t devices_count_hosts(Devices *devices) {
    size_t hosts = 0;
    if (devices->count > 0)
        qsort(devices->items, devices->count, sizeof(const Device *), by_address);
    for (size_t i = 0; i < devices->count; i++)
        hosts += i == 0 || devices->items[i]->host_id != devices->items[i - 1]->host_id;
    return hosts;
}
