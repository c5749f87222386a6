#include "server/analysis/presence.h"

#include "common/stats.h"
#include "common/text.h"

#define SHORTEST_SILENCE DAY
#define SILENCE_WITHOUT_SCHEDULE (7 * DAY)
#define RUNS_FOR_SCHEDULE 5
#define GAPS_KEPT 30
/* From so many, the longest is taken for an outage and not for the schedule. */
#define GAPS_TO_FORGIVE_ONE 10
#define PACES_MISSED 3.5
#define OVERDUE_SHARE 0.55 /* of the patience: with runs like clockwork, from the second that is missed */

/* The longest silence that is normal after the first `runs` runs; 0 if they show no schedule. */
static Moment patience_after(const Device *device, size_t runs) {
    const Moment *times = device->runs.items;
    double gaps[GAPS_KEPT];
    size_t count = min_u64(runs - 1, GAPS_KEPT);
    if (runs < RUNS_FOR_SCHEDULE)
        return 0;
    for (size_t i = 0; i < count; i++)
        gaps[i] = (double)(times[runs - 1 - i] - times[runs - 2 - i]);
    stats_sort(gaps, count);
    Moment usual = (Moment)(PACES_MISSED * gaps[count / 2]);
    Moment longest = (Moment)(2 * gaps[count - 1 - (count >= GAPS_TO_FORGIVE_ONE)]);
    Moment patience = usual > longest ? usual : longest;
    patience = patience > SHORTEST_SILENCE ? patience : SHORTEST_SILENCE;
    /* Runs in a few bursts are no schedule: nearly all of their time lies in one or two gaps. */
    double covered = 0;
    for (size_t i = 0; i < count; i++)
        covered += gaps[i];
    return 4 * gaps[count / 2] * (double)count >= covered && times[runs - 1] - times[0] >= patience ? patience
                                                                                                    : 0;
}

/* Whether another device of the host ran well inside the silence. */
static bool host_ran(const Device *host, const Device *host_end, Moment from, Moment to) {
    for (const Device *device = host; device < host_end; device++)
        for (size_t i = 0; i < device->runs.count; i++)
            if (device->runs.items[i] > from && device->runs.items[i] < to)
                return true;
    return false;
}

static void check_device(const Device *device, const Device *host, const Device *host_end, Moment now,
                         size_t peers, Signals *signals) {
    for (size_t runs = 1; runs <= device->runs.count; runs++) {
        bool lasts = runs == device->runs.count;
        Moment since = device->runs.items[runs - 1], until = lasts ? now : device->runs.items[runs];
        if (until - since <= SHORTEST_SILENCE || until - since <= 2 * device->pace)
            continue;
        Moment patience = patience_after(device, runs);
        bool has_schedule = patience > 0;
        if (!has_schedule && lasts && device->has_agent)
            patience = SILENCE_WITHOUT_SCHEDULE;
        if (patience == 0 || until - since <= patience)
            continue;
        bool is_alone =
            host_ran(host, host_end, since + patience / 4, lasts ? INT64_MAX : until - patience / 4);
        if (is_alone && !has_schedule)
            continue; /* measured once or twice, and then left out on purpose */
        Signal signal = signal_on_device(KIND_SILENT, is_alone ? SHAPE_VANISHED : SHAPE_HOST_SILENT, device,
                                         since, since);
        signal.until = lasts ? 0 : until;
        signal.reference = has_schedule ? (double)device->pace / (double)HOUR : signal.reference;
        signal.unit = "h";
        signal.peers = peers;
        list_add(signals, signal);
    }
}

/* The agents' present. In a live fleet that is now. While old runs are being sent in, it is the newest of
 * them, so that no host is called silent only because all are catching up. */
static Moment agents_present(const Device *devices, size_t count, Moment now) {
    Moment present = 0;
    for (const Device *device = devices; device < devices + count; device++) {
        Moment since_heard = device_last_run(device) + now - device->heard_at;
        if (device->has_agent && since_heard > present)
            present = since_heard;
    }
    return present < now ? present : now;
}

/* Imported history has ended, so its present is its own last run: by model, since files come from many
 * places. */
static json_t *imports_present(const Device *devices, size_t count) {
    json_t *ends = json_object();
    for (const Device *device = devices; device < devices + count; device++)
        if (!device->has_agent &&
            device_last_run(device) > json_integer_value(json_object_get(ends, device->model)))
            json_object_set_new(ends, device->model, json_integer(device_last_run(device)));
    return ends;
}

void presence_check(Device *devices, size_t count, Moment now, Signals *signals) {
    Moment present = agents_present(devices, count, now);
    AUTO(json_t) *ends = imports_present(devices, count);
    for (Device *host = devices, *end = host; host < devices + count; host = end) {
        while (end < devices + count && end->host_id == host->host_id)
            end++;
        for (Device *device = host; device < end; device++) {
            Moment own_present =
                device->has_agent ? present : json_integer_value(json_object_get(ends, device->model));
            Moment silence = own_present - device_last_run(device);
            check_device(device, host, end, own_present, count, signals);
            Moment patience = silence > device->pace ? patience_after(device, device->runs.count) : 0;
            device->is_overdue = patience > 0 && (double)silence > OVERDUE_SHARE * (double)patience;
        }
    }
}
