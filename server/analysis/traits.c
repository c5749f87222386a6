#include "server/analysis/traits.h"

#include <stdio.h>

#include "common/documents/fields.h"
#include "common/text.h"

#define LEAST_COVERED 3
#define LEAST_HOSTS 2 /* with one value; otherwise a serial number would explain any group */
#define LEAST_HOSTS_OF_SLOT 3
#define STRANGERS_ONE_IN 10 /* of the devices with a value may be outside the group */
#define UNCOVERED_ONE_IN 5  /* of the members may lack the values, and have a fault of their own */

typedef struct {
    char text[520];
} Key;

typedef struct {
    size_t devices, members, hosts;
    int64_t last_host;
} Tally;

const char *trait_value(const Device *device, const char *name) {
    const char *value = text_equal(name, "slot") ? device->uid : text_field(device->traits, name);
    return value ? value : "";
}

static const char *key_of(const Trait *trait, const Device *device, Key *room) {
    const char *value = trait_value(device, trait->name);
    if (!trait->host_type || !*value)
        return value;
    snprintf(room->text, sizeof room->text, "%s\n%s", value, trait_value(device, trait->host_type));
    return room->text;
}

bool trait_covers(const Trait *trait, const Device *device) {
    Key room;
    return trait->name && json_object_get(trait->values, key_of(trait, device, &room));
}

void trait_free(Trait *trait) {
    json_decref(trait->values);
    *trait = (Trait){0};
}

/* Sets the trait's values if it explains the group. */
static bool explains(Trait *trait, const Devices *devices, const bool *is_member) {
    AUTO(json_t) *places = json_object();
    json_t *place = NULL;
    AUTO_FREE Tally *tallies = array_of(Tally, devices->count);
    size_t members = 0, covered = 0;
    Key room;
    for (size_t i = 0; i < devices->count; i++) {
        const char *key = key_of(trait, devices->items[i], &room);
        if (!(place = json_object_get(places, key)))
            json_object_set_new_nocheck(places, key,
                                        place = json_integer((json_int_t)json_object_size(places)));
        Tally *tally = &tallies[json_integer_value(place)];
        tally->devices++;
        if (!is_member[i])
            continue;
        members++;
        tally->hosts += tally->members++ == 0 || tally->last_host != devices->items[i]->host_id;
        tally->last_host = devices->items[i]->host_id;
    }
    const char *key = NULL;
    trait->values = json_object();
    json_object_foreach (places, key, place) {
        const Tally *tally = &tallies[json_integer_value(place)];
        if (!*key || tally->hosts < (trait->is_slot ? LEAST_HOSTS_OF_SLOT : LEAST_HOSTS) ||
            tally->devices - tally->members > tally->devices / STRANGERS_ONE_IN)
            continue;
        json_object_set_new_nocheck(trait->values, key, json_null());
        covered += tally->members;
    }
    bool is_found = covered >= LEAST_COVERED && members - covered <= max_u64(1, members / UNCOVERED_ONE_IN) &&
                    json_object_size(trait->values) < json_object_size(places);
    if (!is_found)
        trait_free(trait);
    return is_found;
}

/* A slot is only a slot if its hosts' other devices are outside the group. Otherwise it is a kind of host. */
static bool is_part_of_hosts(const Devices *devices, const bool *is_member) {
    size_t hosts = 0, whole_hosts = 0;
    for (size_t start = 0, end = 0; start < devices->count; start = end) {
        size_t members = 0;
        for (; end < devices->count && devices->items[end]->host_id == devices->items[start]->host_id; end++)
            members += is_member[end];
        hosts += members > 0;
        whole_hosts += members == end - start;
    }
    return whole_hosts <= max_u64(1, hosts / UNCOVERED_ONE_IN);
}

static bool find_slot(const Devices *devices, const bool *is_member, json_t *names, Trait *trait) {
    for (const char *const *name = NAMES("slot", "pci_address"); *name; name++) {
        const char *label = NULL;
        json_t *value = NULL;
        *trait = (Trait){*name, .is_slot = true, .is_of_card = true};
        if (explains(trait, devices, is_member))
            return true;
        json_object_foreach (names, label, value) {
            *trait = (Trait){*name, label, .is_slot = true, .is_of_card = true};
            if (text_starts_with(label, "label ") && explains(trait, devices, is_member))
                return true;
        }
    }
    return false;
}

Trait traits_find(const Devices *devices, const bool *is_member, const char *first) {
    json_t *names = NULL, *value = NULL;
    for (size_t i = 0; i < devices->count; i++)
        if (is_member[i] && json_object_size(devices->items[i]->traits) > json_object_size(names))
            names = devices->items[i]->traits;
    Trait trait = {0};
    if (is_part_of_hosts(devices, is_member) && find_slot(devices, is_member, names, &trait))
        return trait;
    const char *const *of_card = NAMES(first ? first : "", "part_number", "firmware", "driver"), *name = NULL;
    for (size_t i = 0; of_card[i]; i++) {
        trait = (Trait){of_card[i], .is_of_card = true};
        if (json_object_get(names, trait.name) && explains(&trait, devices, is_member))
            return trait;
    }
    for (int is_label = 1; is_label >= 0; is_label--)
        json_object_foreach (names, name, value) {
            trait = (Trait){.name = name};
            if (text_starts_with(name, "label ") == is_label && text_index(name, of_card) < 0 &&
                explains(&trait, devices, is_member))
                return trait;
        }
    return (Trait){0};
}
