#include "agent/commands/selection.h"

#include <string.h>

#include "common/text.h"

/* Several times what a first, untuned benchmark takes on two slow cores. */
#define DEFAULT_TIMEOUT_S 180
#define MOST_TIMEOUT_S 86400

bool selection_timeout(const Settings *settings, long long *timeout_s, Error *error) {
    *timeout_s = DEFAULT_TIMEOUT_S;
    return settings_get_number(settings, "timeout", 1, MOST_TIMEOUT_S, timeout_s, error);
}

static bool device_matches(const char *wanted, const Inventory *inventory, size_t index) {
    const json_t *device = inventory->devices[index].description;
    long long number = 0;
    /* A number past any index is part of a name, such as 4090. */
    if (text_to_number(wanted, 0, 99, &number))
        return (size_t)number == index;
    if (strcasecmp(wanted, "gpu") == 0 || strcasecmp(wanted, "cpu") == 0)
        return strcasecmp(wanted, text_field(device, "type")) == 0;
    return strcasecmp(wanted, text_field(device, "uid")) == 0 ||
           strcasestr(text_field(device, "model"), wanted) ||
           strcasestr(text_field(device, "name"), wanted) ||
           strcasestr(text_field(device, "platform"), wanted);
}

bool selection_has_device(const Settings *settings, const Inventory *inventory, size_t index) {
    const char *wanted = NULL;
    for (size_t i = 0; (wanted = settings_get_nth(settings, "device", i)); i++)
        if (device_matches(wanted, inventory, index))
            return true;
    return !settings_get(settings, "device");
}

bool selection_check_devices(const Settings *settings, const Inventory *inventory, Error *error) {
    const char *wanted = NULL;
    for (size_t i = 0; (wanted = settings_get_nth(settings, "device", i)); i++) {
        bool found = false;
        for (size_t index = 0; index < inventory->count; index++)
            found |= device_matches(wanted, inventory, index);
        if (!found)
            return fail(error, "--device '%s' matches no device; 'clfleet-agent devices' lists them", wanted);
    }
    return true;
}
