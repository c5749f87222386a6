#include <stdio.h>

#include "agent/parent/commands/commands.h"
#include "agent/parent/pass/pass.h"
#include "agent/parent/run/table.h"
#include "agent/parent/state/state.h"

static void print_json(const Inventory *inventory) {
    AUTO(json_t) *list = json_array();
    for (size_t i = 0; i < inventory->count; i++) {
        json_t *device = json_pack("{sI so}", "index", (json_int_t)i, "library",
                                   text_to_json(inventory->items[i].library));
        json_object_update_new(device, device_info_to_json(&inventory->items[i].info));
        json_array_append_new(list, device);
    }
    json_dumpf(list, stdout, JSON_INDENT(2));
    putchar('\n');
}

bool command_devices(const Settings *settings, Error *error) {
    Error no_folder; /* listing works without one */
    AUTO_FREE char *folder = state_folder(settings, &no_folder);
    Supervisor supervisor = {.state_folder = folder};
    AUTO(Inventory) inventory = {0};
    bool ok =
        pass_read_options(settings, &supervisor, error) && inventory_take(&supervisor, &inventory, error);
    if (ok && settings_is_on(settings, "json"))
        print_json(&inventory);
    else
        for (size_t i = 0; i < inventory.count; i++)
            table_print_device(i, &inventory.items[i].info);
    ok = ok && (inventory.broken.count == 0 || fail(error, "a driver failed, so devices may be missing"));
    return ok;
}
