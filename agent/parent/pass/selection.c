#include "agent/parent/pass/selection.h"

#include <string.h>

#include "common/text.h"

/* `index` is SIZE_MAX for a device that is not listed. */
static bool matches(const char *wanted, const DeviceInfo *device, size_t index) {
    long long number = 0;
    /* A number past any index is part of a name, such as 4090. */
    if (text_to_number(wanted, 0, 99, &number))
        return (size_t)number == index;
    if (strcasecmp(wanted, "gpu") == 0 || strcasecmp(wanted, "cpu") == 0)
        return strcasecmp(wanted, DEVICE_TYPE_NAMES[device->type]) == 0;
    return strcasecmp(wanted, device->uid) == 0 || strcasestr(device->model, wanted) ||
           strcasestr(device->name, wanted) || strcasestr(device->platform, wanted);
}

static bool is_chosen(const Settings *settings, const DeviceInfo *device, size_t index) {
    const char *wanted = NULL;
    for (size_t i = 0; (wanted = settings_get_nth(settings, "device", i)); i++)
        if (matches(wanted, device, index))
            return true;
    return !settings_get(settings, "device");
}

bool selection_has_device(const Settings *settings, const Inventory *inventory, size_t index) {
    return is_chosen(settings, &inventory->items[index].info, index);
}

bool selection_matches(const char *wanted, const Inventory *inventory, size_t index) {
    return matches(wanted, &inventory->items[index].info, index);
}

bool selection_names(const Settings *settings, const DeviceInfo *device) {
    return is_chosen(settings, device, SIZE_MAX);
}

bool selection_check_devices(const Settings *settings, const Inventory *inventory, Error *error) {
    const char *wanted = NULL;
    for (size_t i = 0; (wanted = settings_get_nth(settings, "device", i)); i++) {
        bool found = false;
        for (size_t index = 0; index < inventory->count; index++)
            found |= matches(wanted, &inventory->items[index].info, index);
        if (!found)
            return fail(error, "--device '%s' matches no device; 'clfleet-agent devices' lists them", wanted);
    }
    return true;
}
