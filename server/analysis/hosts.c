#include "server/analysis/hosts.h"

#include <string.h>

#include "common/text.h"
#include "server/analysis/traits.h"

#define MOST_COUNTED 64   /* devices of one model in a host */
#define USUAL_SHARE 0.2   /* of the model's hosts have a count that is a design */
#define RARITY_OF_HALF 4  /* half as many devices is usually a smaller host, unless it is this much rarer */
#define PACES_TO_PART 3.5 /* without a run, before one of two machines counts as gone */
/* Where more hosts have several devices at one address, those are partitions of a card. */
#define SHARING_ONE_IN 5

/* A host's devices of one model and platform. */
typedef struct {
    const Device *first;
    size_t count, fewest_runs;
    Moment since, last;
} Fitting;

typedef LIST_OF(Fitting) Fittings;

static int by_family(const Device *left, const Device *right) {
    int order = strcmp(left->model, right->model);
    return order ? order : strcmp(left->platform, right->platform);
}

static int by_family_and_host(const void *a, const void *b) {
    const Device *left = ((const Fitting *)a)->first, *right = ((const Fitting *)b)->first;
    return by_family(left, right) ? by_family(left, right) : ORDER(left, right);
}

static const Device *end_of_host(const Device *host, const Device *end) {
    const Device *device = host;
    while (device < end && device->host_id == host->host_id)
        device++;
    return device;
}

/* A retired device counts, since the admin knows of it. */
static void add_fittings(const Device *host, const Device *end, Fittings *fittings) {
    size_t start = fittings->count;
    for (const Device *device = host; device < end; device++) {
        size_t place = start;
        while (place < fittings->count && by_family(fittings->items[place].first, device) != 0)
            place++;
        if (place == fittings->count)
            list_add(fittings, ((Fitting){device, device->retired_siblings, SIZE_MAX, INT64_MAX, 0}));
        Fitting *fitting = &fittings->items[place];
        fitting->count++;
        fitting->fewest_runs = min_u64(fitting->fewest_runs, device->runs.count);
        fitting->since = device->runs.items[0] < fitting->since ? device->runs.items[0] : fitting->since;
        fitting->last = device_last_run(device) > fitting->last ? device_last_run(device) : fitting->last;
    }
}

/* The count that a host with `count` devices should have; 0 if it is as it should be. `hosts` has how many
 * have each. */
static size_t count_meant(const size_t hosts[MOST_COUNTED + 1], size_t total, size_t count) {
    bool is_common =
        count <= MOST_COUNTED && hosts[count] >= 2 && (double)hosts[count] >= USUAL_SHARE * (double)total;
    if (is_common && (count <= 2 || count % 2 == 0))
        return 0;
    for (size_t meant = count + 1; meant <= min_u64(2 * count, MOST_COUNTED); meant++)
        if (hosts[meant] >= 2 && (double)hosts[meant] >= USUAL_SHARE * (double)total &&
            (!is_common || meant == count + 1) &&
            hosts[meant] > hosts[count] * (meant == 2 * count ? RARITY_OF_HALF : 1))
            return meant;
    return 0;
}

static void check_counts(const Fitting *fittings, size_t total, Signals *signals) {
    size_t hosts[MOST_COUNTED + 1] = {0};
    for (size_t i = 0; i < total; i++)
        hosts[min_u64(fittings[i].count, MOST_COUNTED)]++;
    for (const Fitting *fitting = fittings; fitting < fittings + total; fitting++) {
        size_t meant = count_meant(hosts, total, fitting->count);
        if (!meant)
            continue;
        Signal signal =
            signal_on_device(KIND_HEALTH, SHAPE_MISSING, fitting->first, fitting->since, fitting->last);
        signal.metric = "health.devices";
        signal.unit = "devices";
        signal.value = (double)fitting->count;
        signal.reference = (double)meant;
        signal.peers = hosts[meant];
        signal.runs = fitting->fewest_runs;
        signal.is_confirmed = fitting->fewest_runs > 1; /* a first pass may still be under way */
        list_add(signals, signal);
    }
}

typedef LIST_OF(Machine) Machines;

static void add_machine(Machines *machines, Machine machine) {
    for (Machine *known = machines->items; known < machines->items + machines->count; known++) {
        if (!text_equal(known->name, machine.name) || !text_equal(known->value, machine.value))
            continue;
        known->first = machine.first < known->first ? machine.first : known->first;
        known->last = machine.last > known->last ? machine.last : known->last;
        known->runs += machine.runs;
        return;
    }
    list_add(machines, machine);
}

/* One machine has one name and one boot at a time, so two whose runs alternate are two machines. Keeps the
 * latest such pair. */
static void compare_machines(const Device *device, const Machine *a, const Machine *b, Signal *found) {
    Moment since = a->first > b->first ? a->first : b->first, last = a->last < b->last ? a->last : b->last;
    if (!text_equal(a->name, b->name) || a->first >= b->last || b->first >= a->last ||
        (found->device && last <= found->last))
        return;
    *found = signal_on_device(KIND_HEALTH, SHAPE_SHARED_KEY, device, since, last);
    found->metric = "health.key";
    found->trait = a->name;
    found->trait_value = a->first > b->first ? a->value : b->value;
    found->runs = min_u64(a->runs, b->runs);
    found->is_confirmed = found->runs > 1;
}

/* Two cards cannot be in one slot at one time. */
static Signal find_shared_slot(const Device *host, const Device *end) {
    Signal found = {0};
    for (const Device *a = host; a < end; a++) {
        const char *address = trait_value(a, "pci_address");
        for (const Device *b = a + 1; a->has_agent && *address && b < end; b++)
            if (b->has_agent && text_equal(a->platform, b->platform) &&
                text_equal(address, trait_value(b, "pci_address")) && text_starts_with(a->uid, "GPU-") &&
                text_starts_with(b->uid, "GPU-"))
                compare_machines(
                    host,
                    &(Machine){"pci_address", address, a->runs.items[0], device_last_run(a), a->runs.count},
                    &(Machine){"pci_address", address, b->runs.items[0], device_last_run(b), b->runs.count},
                    &found);
    }
    return found;
}

static void check_key(const Device *host, const Device *end, bool trusts_slots, Signals *signals) {
    AUTO_FREE Machines machines = {0};
    Moment newest = 0;
    bool knows_boots = false;
    for (const Device *device = host; device < end; device++) {
        newest = device_last_run(device) > newest ? device_last_run(device) : newest;
        for (size_t i = 0; i < device->machines.count && machines.count < MOST_COUNTED; i++) {
            add_machine(&machines, device->machines.items[i]);
            knows_boots |= text_equal(device->machines.items[i].name, "boot_id");
        }
    }
    Signal found = {0};
    for (size_t i = 0; i < machines.count; i++)
        for (size_t j = i + 1; j < machines.count; j++)
            compare_machines(host, &machines.items[i], &machines.items[j], &found);
    if (!found.device && !knows_boots && trusts_slots)
        found = find_shared_slot(host, end);
    Moment patience = (Moment)(PACES_TO_PART * (double)(host->pace > DAY ? host->pace : DAY));
    found.until = newest - found.last > patience ? found.last + patience : 0;
    if (found.device && (found.is_confirmed || !found.until))
        list_add(signals, found);
}

void hosts_check(const Device *devices, size_t count, Signals *signals) {
    const Device *end = devices + count;
    AUTO_FREE Fittings fittings = {0};
    size_t hosts = 0, sharing = 0;
    for (const Device *host = devices; host < end; host = end_of_host(host, end)) {
        add_fittings(host, end_of_host(host, end), &fittings);
        hosts++;
        sharing += find_shared_slot(host, end_of_host(host, end)).device != NULL;
    }
    for (const Device *host = devices; host < end; host = end_of_host(host, end))
        check_key(host, end_of_host(host, end), sharing <= max_u64(1, hosts / SHARING_ONE_IN), signals);
    list_sort(&fittings, by_family_and_host);
    for (size_t start = 0, stop = 0; start < fittings.count; start = stop) {
        while (stop < fittings.count &&
               by_family(fittings.items[stop].first, fittings.items[start].first) == 0)
            stop++;
        check_counts(fittings.items + start, stop - start, signals);
    }
}
