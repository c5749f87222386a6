/* Stands in for NVIDIA's management library on a machine without a GPU. FAKE_NVML names a file of "name
 * number" lines, which is read at each call; a reading that it lacks is not supported. With "hang 1" the
 * library never starts. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOT_SUPPORTED 3

/* Declares it too, since no header does. */
#define FUNCTION(name, ...)                                                                                  \
    int name(__VA_ARGS__);                                                                                   \
    int name(__VA_ARGS__)

static int look_up(const char *name, unsigned long long *number) {
    FILE *file = getenv("FAKE_NVML") ? fopen(getenv("FAKE_NVML"), "re") : NULL;
    int code = NOT_SUPPORTED;
    for (char line[100]; file && fgets(line, sizeof line, file);) {
        if (strcspn(line, " ") == strlen(name) && strncmp(line, name, strlen(name)) == 0) {
            *number = strtoull(line + strlen(name), NULL, 0);
            code = 0;
        }
    }
    if (file)
        fclose(file);
    return code;
}

static int give(const void *device, const char *name, unsigned *answer) {
    unsigned long long number = 0;
    int code = device ? look_up(name, &number) : NOT_SUPPORTED;
    *answer = (unsigned)number;
    return code;
}

FUNCTION(nvmlInit_v2, void) {
    for (unsigned long long hangs = 0; look_up("hang", &hangs) == 0 && hangs;)
        pause();
    return 0;
}

FUNCTION(nvmlDeviceGetHandleByPciBusId_v2, const char *address, const void **device) {
    *device = "the card";
    return strcmp(address, "0001:3b:00.0") == 0 ? 0 : NOT_SUPPORTED;
}

#define PLAIN(function, name)                                                                                \
    FUNCTION(function, void *device, unsigned *answer) {                                                     \
        return give(device, name, answer);                                                                   \
    }

PLAIN(nvmlDeviceGetPowerUsage, "milliwatts")
PLAIN(nvmlDeviceGetCurrPcieLinkWidth, "lanes")
PLAIN(nvmlDeviceGetMaxPcieLinkWidth, "most_lanes")
PLAIN(nvmlDeviceGetUtilizationRates, "busy")

FUNCTION(nvmlDeviceGetTemperature, void *device, int sensor, unsigned *answer) {
    return give(device, sensor == 0 ? "temperature" : "", answer);
}

FUNCTION(nvmlDeviceGetCurrentClocksThrottleReasons, void *device, unsigned long long *bits) {
    return device ? look_up("throttle", bits) : NOT_SUPPORTED;
}

FUNCTION(nvmlDeviceGetTotalEccErrors, void *device, int kind, int span, unsigned long long *count) {
    return device && span == 0 ? look_up(kind ? "uncorrected" : "corrected", count) : NOT_SUPPORTED;
}

FUNCTION(nvmlDeviceGetVbiosVersion, void *device, char *version, unsigned size) {
    unsigned number = 0;
    int code = give(device, "firmware", &number);
    snprintf(version, size, "96.00.%02X", number);
    return code;
}

/* Every process is number 0. */
static int list_processes(void *device, const char *name, unsigned *count, void *processes) {
    const size_t bytes_each = 24;
    int code = give(device, name, count);
    memset(processes, 0, *count * bytes_each);
    return code;
}

FUNCTION(nvmlDeviceGetComputeRunningProcesses_v3, void *device, unsigned *count, void *processes) {
    return list_processes(device, "computing", count, processes);
}

FUNCTION(nvmlDeviceGetGraphicsRunningProcesses_v2, void *device, unsigned *count, void *processes) {
    return list_processes(device, "drawing", count, processes);
}
