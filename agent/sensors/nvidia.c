/* NVIDIA GPUs, through its management library. The library's header comes with CUDA and not with the driver,
 * so the little that is needed is declared here. Every function gives 0 for success. */
#include <string.h>

#include "agent/os/library.h"
#include "agent/sensors/source.h"

#define MOST_PROCESSES 256
#define CLOCK_SM 1
#define CLOCK_MEMORY 2
#define NO_ARGUMENT (-1)
#define CORRECTED 0
#define UNCORRECTED 1
#define ECC_SINCE_RESET 0

static struct { void *library, *device; } nvml;

typedef struct {
    unsigned pid;
    unsigned long long memory_bytes;
    unsigned gpu_instance, compute_instance;
} ProcessInfo;

/* Functions that give an unsigned number. */
static const struct {
    const char *function;
    Quantity quantity;
    int argument;
    double scale;
} NUMBERS[] = {
    {"nvmlDeviceGetTemperature", TEMPERATURE_C, 0, 1},
    {"nvmlDeviceGetClockInfo", CLOCK_MHZ, CLOCK_SM, 1},
    {"nvmlDeviceGetMaxClockInfo", MAX_CLOCK_MHZ, CLOCK_SM, 1},
    {"nvmlDeviceGetClockInfo", MEMORY_CLOCK_MHZ, CLOCK_MEMORY, 1},
    {"nvmlDeviceGetMaxClockInfo", MAX_MEMORY_CLOCK_MHZ, CLOCK_MEMORY, 1},
    {"nvmlDeviceGetMemoryBusWidth", MEMORY_BUS_BITS, NO_ARGUMENT, 1},
    {"nvmlDeviceGetPowerUsage", POWER_W, NO_ARGUMENT, 1e-3},
    {"nvmlDeviceGetEnforcedPowerLimit", POWER_LIMIT_W, NO_ARGUMENT, 1e-3},
    {"nvmlDeviceGetCurrPcieLinkWidth", PCIE_WIDTH, NO_ARGUMENT, 1},
    {"nvmlDeviceGetMaxPcieLinkWidth", PCIE_MAX_WIDTH, NO_ARGUMENT, 1},
    {"nvmlDeviceGetCurrPcieLinkGeneration", PCIE_GENERATION, NO_ARGUMENT, 1},
    {"nvmlDeviceGetMaxPcieLinkGeneration", PCIE_MAX_GENERATION, NO_ARGUMENT, 1},
};

static const struct {
    Throttle throttle;
    unsigned long long bits;
} THROTTLES[] = {
    {THROTTLE_CLOCK_SETTING, 0x2},   {THROTTLE_POWER_CAP, 0x4},    {THROTTLE_HARDWARE, 0x8},
    {THROTTLE_THERMAL, 0x20 | 0x40}, {THROTTLE_POWER_BRAKE, 0x80},
};

static void *find_device(const char *function, const char *name) {
    int (*find)(const char *, void **) = library_find(nvml.library, function);
    void *device = NULL;
    return *name && find && find(name, &device) == 0 ? device : NULL;
}

static Label ask_text(const char *function) {
    int (*get)(void *, char *, unsigned) = library_find(nvml.library, function);
    Label answer = {0};
    return get && get(nvml.device, answer.text, sizeof answer.text - 1) == 0 ? answer : (Label){0};
}

static bool open_nvml(Sensors *sensors) {
    const DeviceInfo *device = sensors->device;
    bool has_uuid = text_starts_with(device->uid, "GPU-");
    if (!has_uuid && !strcasestr(device->vendor, "nvidia"))
        return false;
    nvml.library = library_open("libnvidia-ml.so.1");
    int (*start)(void) = nvml.library ? library_find(nvml.library, "nvmlInit_v2") : NULL;
    if (!start || start() != 0)
        return false;
    nvml.device = find_device("nvmlDeviceGetHandleByUUID", has_uuid ? device->uid : "");
    if (!nvml.device && !(nvml.device = find_device("nvmlDeviceGetHandleByPciBusId_v2", device->pci_address)))
        return false;
    sensors->constants.firmware = ask_text("nvmlDeviceGetVbiosVersion");
    sensors->constants.part_number = ask_text("nvmlDeviceGetBoardPartNumber");
    return true;
}

static bool ask(const char *function, int argument, void *answer) {
    int (*plain)(void *, void *) = library_find(nvml.library, function);
    int (*with_argument)(void *, int, void *) = library_find(nvml.library, function);
    return plain && (argument == NO_ARGUMENT ? plain(nvml.device, answer)
                                             : with_argument(nvml.device, argument, answer)) == 0;
}

static double count_errors(int kind) {
    int (*get)(void *, int, int, unsigned long long *) =
        library_find(nvml.library, "nvmlDeviceGetTotalEccErrors");
    unsigned long long count = 0;
    return get && get(nvml.device, kind, ECC_SINCE_RESET, &count) == 0 ? (double)count : NAN;
}

/* Gives how many there are, or -1. */
static int list_processes(const char *kind, ProcessInfo processes[MOST_PROCESSES]) {
    int (*list)(void *, unsigned *, ProcessInfo *) = NULL;
    for (int version = 3; version >= 2 && !list; version--) {
        AUTO_FREE char *function = text_format("nvmlDeviceGet%sRunningProcesses_v%d", kind, version);
        list = library_find(nvml.library, function);
    }
    unsigned count = MOST_PROCESSES;
    return list && list(nvml.device, &count, processes) == 0 ? (int)min_u64(count, MOST_PROCESSES) : -1;
}

/* A desktop or a browser holds a compute context for good, so one that also draws counts only by its load. */
static double count_users(void) {
    ProcessInfo computing[MOST_PROCESSES], drawing[MOST_PROCESSES];
    int count = list_processes("Compute", computing), users = 0;
    int drawing_count = count > 0 ? list_processes("Graphics", drawing) : 0;
    for (int i = 0; i < count; i++) {
        bool draws = false;
        for (int d = 0; d < drawing_count; d++)
            draws |= drawing[d].pid == computing[i].pid;
        users += !draws;
    }
    return count >= 0 ? (double)users : NAN;
}

static void read_throttles(Reading *reading) {
    unsigned long long bits = 0;
    if (!ask("nvmlDeviceGetCurrentClocksEventReasons", NO_ARGUMENT, &bits) &&
        !ask("nvmlDeviceGetCurrentClocksThrottleReasons", NO_ARGUMENT, &bits))
        return;
    for (size_t i = 0; i < COUNT_OF(THROTTLES); i++)
        reading_add_throttle(reading, THROTTLES[i].throttle, bits & THROTTLES[i].bits);
}

static void read_nvml(const Sensors *sensors, Reading *reading) {
    (void)sensors;
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        Quantity quantity = NUMBERS[i].quantity;
        unsigned number = 0;
        if (!ask(NUMBERS[i].function, NUMBERS[i].argument, &number) || number == 0)
            continue;
        double value = number * NUMBERS[i].scale;
        /* The slot, which sysfs has given, may allow less than the card. */
        bool is_most = quantity == PCIE_MAX_WIDTH || quantity == PCIE_MAX_GENERATION;
        reading_set(reading, quantity, is_most ? fmin(value, reading->of[quantity]) : value);
    }
    unsigned busy[2] = {0};             /* the cores, the memory */
    unsigned long long memory[3] = {0}; /* total, free, used */
    if (ask("nvmlDeviceGetUtilizationRates", NO_ARGUMENT, busy))
        reading_set(reading, BUSY_PERCENT, busy[0]);
    if (ask("nvmlDeviceGetMemoryInfo", NO_ARGUMENT, memory))
        reading_set(reading, TOTAL_BYTES, (double)memory[0]);
    reading_set(reading, ECC_CORRECTED, count_errors(CORRECTED));
    reading_set(reading, ECC_UNCORRECTED, count_errors(UNCORRECTED));
    reading_set(reading, USERS, count_users());
    read_throttles(reading);
}

const SensorSource NVIDIA_SOURCE = {open_nvml, read_nvml};
