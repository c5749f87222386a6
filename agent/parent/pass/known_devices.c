#include "agent/parent/pass/known_devices.h"

#include "agent/parent/state/journal.h"
#include "agent/parent/state/state.h"
#include "common/os/log.h"

#define FILE_NAME "devices.json"

static const char *fault_of(const Inventory *inventory, const char *library) {
    for (size_t i = 0; i < inventory->broken.count; i++)
        if (text_equal(inventory->broken.items[i].library, library))
            return inventory->broken.items[i].fault;
    return NULL;
}

static void report_drivers(const char *state_folder, const Inventory *inventory) {
    AUTO(json_t) *broken = json_object();
    for (size_t i = 0; i < inventory->broken.count; i++) {
        AUTO_FREE char *library = text_clean(inventory->broken.items[i].library);
        json_object_set_new(broken, library, json_true());
        journal_notice(state_folder, "driver", library, inventory->broken.items[i].fault);
    }
    journal_keep_only(state_folder, "driver", broken);
}

static void report_missing(const char *state_folder, const DeviceInfo *device) {
    AUTO_FREE char *message =
        text_format("%s (%s) is no longer listed by its driver", device_info_key(device).text, device->model);
    log_warning("%s", message);
    journal_device_notice(state_folder, "missing", device, message);
    journal_device_notice(state_folder, "busy", device, NULL);
}

void known_devices_update(const char *state_folder, Inventory *inventory) {
    AUTO(json_t) *before = state_read(state_folder, FILE_NAME), *now = json_object();
    json_t *entry = NULL;
    for (const FoundDevice *found = inventory->items; found < inventory->items + inventory->count; found++) {
        json_object_set_new(now, device_info_key(&found->info).text,
                            json_pack("{so so}", "library", text_to_json(found->library), "device",
                                      device_info_to_json(&found->info)));
        journal_device_notice(state_folder, "missing", &found->info, NULL);
    }
    const char *key = NULL;
    json_object_foreach (before, key, entry) {
        const DeviceInfo device = device_info_from_json(json_object_get(entry, "device"));
        const char *library = text_field(entry, "library"), *fault = fault_of(inventory, library);
        if (json_object_get(now, key) || !*device.uid)
            continue;
        if (fault) {
            inventory_add(inventory, library, &device, fault);
            json_object_set(now, key, entry);
        } else {
            report_missing(state_folder, &device);
        }
    }
    report_drivers(state_folder, inventory);
    Error error;
    if (!json_equal(before, now) && !state_write(state_folder, FILE_NAME, now, &error))
        log_warning("%s", error.message);
}
