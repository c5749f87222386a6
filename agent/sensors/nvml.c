#include "agent/sensors/nvml.h"

#include <math.h>
#include <string.h>

#include "agent/os/library.h"
#include "common/text.h"

Nvml nvml;

bool nvml_succeeded(unsigned code) {
    nvml.is_lost |= code == NVML_ERROR_GPU_IS_LOST;
    return code == 0;
}

static bool find_device(unsigned (*find)(const char *, NvmlDevice *), const char *name) {
    return *name && find && nvml_succeeded(find(name, &nvml.device));
}

bool nvml_open(const DeviceInfo *device) {
    bool has_uuid = text_starts_with(device->uid, "GPU-");
    void *library =
        has_uuid || strcasestr(device->vendor, "nvidia") ? library_open("libnvidia-ml.so.1") : NULL;
    if (!library)
        return false;
#define FIND(name, ...) nvml.name = library_find(library, #name);
    NVML_FUNCTIONS(FIND)
    if (!nvml.nvmlInit_v2 || nvml.nvmlInit_v2() != 0)
        return false;
    if (find_device(nvml.nvmlDeviceGetHandleByUUID, has_uuid ? device->uid : "") ||
        find_device(nvml.nvmlDeviceGetHandleByPciBusId_v2, device->pci_address))
        return true;
    nvml.device = NULL;
    return nvml.is_lost;
}

void nvml_read_fields(NvmlField *fields, size_t count) {
    bool ok = count > 0 && NVML_ASK(nvmlDeviceGetFieldValues, (int)count, fields);
    for (size_t i = 0; i < count; i++)
        fields[i].nvmlReturn |= !ok;
}

double nvml_field_value(const NvmlField *field) {
    unsigned type = field->nvmlReturn == 0 ? field->valueType : 0;
    return type == NVML_VALUE_TYPE_UNSIGNED_INT         ? (double)field->value.uiVal
           : type == NVML_VALUE_TYPE_UNSIGNED_LONG      ? (double)field->value.ulVal
           : type == NVML_VALUE_TYPE_UNSIGNED_LONG_LONG ? (double)field->value.ullVal
                                                        : NAN;
}
