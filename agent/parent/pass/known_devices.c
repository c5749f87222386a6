#include "agent/parent/pass/known_devices.h"

#include <stdlib.h>

#include "agent/parent/state/journal.h"
#include "agent/parent/state/state.h"
#include "common/os/log.h"

#define FILE_NAME "devices.json"

char *census_key(const json_t *description) {
    return text_format("%s on %s", text_field(description, "uid"), text_field(description, "platform"));
}

static const char *fault_of(const Inventory *inventory, const char *library) {
    for (size_t i = 0; i < inventory->broken.count; i++)
        if (text_equal(inventory->broken.items[i].library, library))
            return inventory->broken.items[i].fault;
    return NULL;
}

static void report_drivers(const char *state_folder, const Inventory *inventory) {
    json_t *broken = json_object();
    for (size_t i = 0; i < inventory->broken.count; i++) {
        char *library = text_clean(inventory->broken.items[i].library);
        json_object_set_new(broken, library, json_true());
        journal_notice(state_folder, "driver", library, inventory->broken.items[i].fault);
        free(library);
    }
    journal_keep_only(state_folder, "driver", broken);
    json_decref(broken);
}

static void report_missing(const char *state_folder, const char *key, const json_t *description) {
    char *message =
        text_format("%s (%s) is no longer listed by its driver", key, text_field(description, "model"));
    log_warning("%s", message);
    journal_notice(state_folder, "missing", key, message);
    journal_notice(state_folder, "busy", key, NULL);
    free(message);
}

void census_take(const char *state_folder, Inventory *inventory) {
    json_t *before = state_read(state_folder, FILE_NAME), *now = json_object(), *entry = NULL;
    for (size_t i = 0; i < inventory->count; i++) {
        char *key = census_key(inventory->devices[i].description);
        json_object_set_new(now, key,
                            json_pack("{so sO}", "library", text_to_json(inventory->devices[i].library),
                                      "device", inventory->devices[i].description));
        journal_notice(state_folder, "missing", key, NULL);
        free(key);
    }
    const char *key = NULL;
    json_object_foreach (before, key, entry) {
        json_t *description = json_object_get(entry, "device");
        const char *library = text_field(entry, "library"), *fault = fault_of(inventory, library);
        if (json_object_get(now, key) || !text_field(description, "uid"))
            continue;
        if (fault) {
            inventory_add(inventory, library, description, fault);
            json_object_set(now, key, entry);
        } else {
            report_missing(state_folder, key, description);
        }
    }
    report_drivers(state_folder, inventory);
    Error error;
    if (!json_equal(before, now) && !state_write(state_folder, FILE_NAME, now, &error))
        log_warning("%s", error.message);
    json_decref(now);
    json_decref(before);
}
