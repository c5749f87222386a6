#include "agent/parent/pass/selection.h"

#include <string.h>

#include "common/text.h"

static bool has_part(const json_t *device, const char *field, const char *part) {
    return text_field(device, field) && strcasestr(text_field(device, field), part);
}

/* `index` is SIZE_MAX for a device that is not listed. */
static bool matches(const char *wanted, const json_t *device, size_t index) {
    long long number = 0;
    /* A number past any index is part of a name, such as 4090. */
    if (text_to_number(wanted, 0, 99, &number))
        return (size_t)number == index;
    if (strcasecmp(wanted, "gpu") == 0 || strcasecmp(wanted, "cpu") == 0)
        return has_part(device, "type", wanted);
    return strcasecmp(wanted, text_field(device, "uid")) == 0 || has_part(device, "model", wanted) ||
           has_part(device, "name", wanted) || has_part(device, "platform", wanted);
}

static bool is_chosen(const Settings *settings, const json_t *device, size_t index) {
    const char *wanted = NULL;
    for (size_t i = 0; (wanted = settings_get_nth(settings, "device", i)); i++)
        if (matches(wanted, device, index))
            return true;
    return !settings_get(settings, "device");
}

bool selection_has_device(const Settings *settings, const Inventory *inventory, size_t index) {
    return is_chosen(settings, inventory->devices[index].description, index);
}

bool selection_names(const Settings *settings, const json_t *device) {
    return is_chosen(settings, device, SIZE_MAX);
}

bool selection_check_devices(const Settings *settings, const Inventory *inventory, Error *error) {
    const char *wanted = NULL;
    for (size_t i = 0; (wanted = settings_get_nth(settings, "device", i)); i++) {
        bool found = false;
        for (size_t index = 0; index < inventory->count; index++)
            found |= matches(wanted, inventory->devices[index].description, index);
        if (!found)
            return fail(error, "--device '%s' matches no device; 'clfleet-agent devices' lists them", wanted);
    }
    return true;
}
