/* The library's header comes with CUDA and not with the driver, so the little that is needed is declared
 * here. Every function gives 0 for success. */
#include "agent/sensors/nvidia.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "agent/shared/reading.h"
#include "common/text.h"

#define MOST_PROCESSES 256
#define MOST_TEXT_BYTES 80
#define CLOCK_SM 1
#define CLOCK_MEMORY 2
#define NO_ARGUMENT (-1)
#define ECC_CORRECTED 0
#define ECC_UNCORRECTED 1
#define ECC_SINCE_RESET 0

struct Nvml {
    void *library, *device;
};

typedef struct {
    unsigned pid;
    unsigned long long memory_bytes;
    unsigned gpu_instance, compute_instance;
} ProcessInfo;

/* Functions that give an unsigned number. */
static const struct {
    const char *name, *function;
    int argument;
    double scale;
} NUMBERS[] = {
    {"temperature_c", "nvmlDeviceGetTemperature", 0, 1},
    {"clock_mhz", "nvmlDeviceGetClockInfo", CLOCK_SM, 1},
    {"max_clock_mhz", "nvmlDeviceGetMaxClockInfo", CLOCK_SM, 1},
    {"memory_clock_mhz", "nvmlDeviceGetClockInfo", CLOCK_MEMORY, 1},
    {"max_memory_clock_mhz", "nvmlDeviceGetMaxClockInfo", CLOCK_MEMORY, 1},
    {"memory_bus_bits", "nvmlDeviceGetMemoryBusWidth", NO_ARGUMENT, 1},
    {"power_w", "nvmlDeviceGetPowerUsage", NO_ARGUMENT, 1e-3},
    {"power_limit_w", "nvmlDeviceGetEnforcedPowerLimit", NO_ARGUMENT, 1e-3},
    {"pcie_width", "nvmlDeviceGetCurrPcieLinkWidth", NO_ARGUMENT, 1},
    {"pcie_max_width", "nvmlDeviceGetMaxPcieLinkWidth", NO_ARGUMENT, 1},
    {"pcie_generation", "nvmlDeviceGetCurrPcieLinkGeneration", NO_ARGUMENT, 1},
    {"pcie_max_generation", "nvmlDeviceGetMaxPcieLinkGeneration", NO_ARGUMENT, 1},
};

static const struct {
    const char *reason;
    unsigned long long bits;
} THROTTLES[] = {
    {"clock_setting", 0x2},   {"power_cap", 0x4},    {"hardware", 0x8},
    {"thermal", 0x20 | 0x40}, {"power_brake", 0x80},
};

static void *find_device(void *library, const char *function, const char *name) {
    int (*find)(const char *, void **) = dlsym(library, function);
    void *device = NULL;
    return name && find && find(name, &device) == 0 ? device : NULL;
}

const Nvml *nvml_open(const json_t *device) {
    static Nvml nvml;
    const char *uid = text_field(device, "uid"), *vendor = text_field(device, "vendor");
    bool has_uuid = text_starts_with(uid, "GPU-");
    if (!has_uuid && !(vendor && strcasestr(vendor, "nvidia")))
        return NULL;
    nvml.library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    int (*start)(void) = nvml.library ? dlsym(nvml.library, "nvmlInit_v2") : NULL;
    if (!start || start() != 0)
        return NULL;
    nvml.device = find_device(nvml.library, "nvmlDeviceGetHandleByUUID", has_uuid ? uid : NULL);
    if (!nvml.device)
        nvml.device =
            find_device(nvml.library, "nvmlDeviceGetHandleByPciBusId_v2", text_field(device, "pci_address"));
    return nvml.device ? &nvml : NULL;
}

static bool ask(const Nvml *nvml, const char *function, int argument, void *answer) {
    int (*plain)(void *, void *) = dlsym(nvml->library, function);
    int (*with_argument)(void *, int, void *) = dlsym(nvml->library, function);
    return plain && (argument == NO_ARGUMENT ? plain(nvml->device, answer)
                                             : with_argument(nvml->device, argument, answer)) == 0;
}

static double count_errors(const Nvml *nvml, int kind) {
    int (*get)(void *, int, int, unsigned long long *) = dlsym(nvml->library, "nvmlDeviceGetTotalEccErrors");
    unsigned long long count = 0;
    return get && get(nvml->device, kind, ECC_SINCE_RESET, &count) == 0 ? (double)count : NAN;
}

/* Gives how many there are, or -1. */
static int list_processes(const Nvml *nvml, const char *kind, ProcessInfo processes[MOST_PROCESSES]) {
    int (*list)(void *, unsigned *, ProcessInfo *) = NULL;
    for (int version = 3; version >= 2 && !list; version--) {
        char *function = text_format("nvmlDeviceGet%sRunningProcesses_v%d", kind, version);
        list = dlsym(nvml->library, function);
        free(function);
    }
    unsigned count = MOST_PROCESSES;
    return list && list(nvml->device, &count, processes) == 0 ? (int)min_u64(count, MOST_PROCESSES) : -1;
}

/* A desktop or a browser holds a compute context for good, so one that also draws counts only by its load. */
static double count_users(const Nvml *nvml) {
    ProcessInfo computing[MOST_PROCESSES], drawing[MOST_PROCESSES];
    int count = list_processes(nvml, "Compute", computing), users = 0;
    int drawing_count = count > 0 ? list_processes(nvml, "Graphics", drawing) : 0;
    for (int i = 0; i < count; i++) {
        bool draws = false;
        for (int d = 0; d < drawing_count; d++)
            draws |= drawing[d].pid == computing[i].pid;
        users += !draws;
    }
    return count >= 0 ? (double)users : NAN;
}

static void sample_throttles(const Nvml *nvml, json_t *sample) {
    unsigned long long bits = 0;
    if (!ask(nvml, "nvmlDeviceGetCurrentClocksEventReasons", NO_ARGUMENT, &bits) &&
        !ask(nvml, "nvmlDeviceGetCurrentClocksThrottleReasons", NO_ARGUMENT, &bits))
        return;
    for (size_t i = 0; i < COUNT_OF(THROTTLES); i++)
        sample_set_throttle(sample, THROTTLES[i].reason, bits & THROTTLES[i].bits);
}

void nvml_describe(const Nvml *nvml, json_t *sample) {
    static const struct {
        const char *name, *function;
    } TEXTS[] = {{"firmware", "nvmlDeviceGetVbiosVersion"}, {"part_number", "nvmlDeviceGetBoardPartNumber"}};
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        int (*get)(void *, char *, unsigned) = dlsym(nvml->library, TEXTS[i].function);
        char text[MOST_TEXT_BYTES + 1] = "";
        if (get && get(nvml->device, text, MOST_TEXT_BYTES) == 0)
            sample_set_text(sample, TEXTS[i].name, text);
    }
}

void nvml_sample(const Nvml *nvml, json_t *sample) {
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        const char *name = NUMBERS[i].name;
        unsigned number = 0;
        if (!ask(nvml, NUMBERS[i].function, NUMBERS[i].argument, &number) || number == 0)
            continue;
        double value = number * NUMBERS[i].scale;
        sample_set(sample, name,
                   text_starts_with(name, "pcie_max") ? fmin(value, sample_get(sample, name)) : value);
    }
    unsigned busy[2] = {0};             /* the cores, the memory */
    unsigned long long memory[3] = {0}; /* total, free, used */
    if (ask(nvml, "nvmlDeviceGetUtilizationRates", NO_ARGUMENT, busy))
        sample_set(sample, "busy_percent", busy[0]);
    if (ask(nvml, "nvmlDeviceGetMemoryInfo", NO_ARGUMENT, memory))
        sample_set(sample, "total_bytes", (double)memory[0]);
    sample_set(sample, "ecc_corrected", count_errors(nvml, ECC_CORRECTED));
    sample_set(sample, "ecc_uncorrected", count_errors(nvml, ECC_UNCORRECTED));
    sample_set(sample, "users", count_users(nvml));
    sample_throttles(nvml, sample);
}
