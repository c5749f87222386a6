#include "agent/sensors/reader.h"

#include "agent/shared/events.h"
#include "common/os/clock.h"

#define PERIOD_S 0.1
/* Somebody may be waiting for the first few. */
#define FIRST_PERIOD_S 0.02

/* A later one's readings replace an earlier one's. */
static const SensorSource *const SOURCES[] = {&CPU_SOURCE,   &PCIE_SOURCE,   &AMD_SOURCE,
                                              &INTEL_SOURCE, &NVIDIA_SOURCE, &NVIDIA_ERRORS_SOURCE};

Sensors sensors_open(const char *root, const DeviceInfo *device) {
    char *folder = sysfs_pci_folder(root, device->pci_address);
    Sensors sensors = {root, device, folder, folder ? sysfs_number(folder, "vendor") : NAN,
                       .constants = reading_empty()};
    /* The CPUs' governor matters to a GPU too, whose launches they make. */
    sensors.constants.governor =
        probes_read_text(root, "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++)
        sensors.open_sources |= (unsigned)SOURCES[i]->open(&sensors) << i;
    return sensors;
}

void sensors_close(Sensors *sensors) {
    probes_free(&sensors->probes);
    free(sensors->pci_folder);
}

Reading sensors_read(Sensors *sensors, double now_s) {
    Reading reading = sensors->constants;
    probes_read(&sensors->probes, now_s, &reading);
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++)
        if (sensors->open_sources >> i & 1 && SOURCES[i]->read)
            SOURCES[i]->read(sensors, &reading);
    return reading;
}

int reader_main(void) {
    Assignment assignment;
    if (!events_begin("clfleet-sensor", &assignment))
        return EXIT_FAILURE;
    Sensors sensors = sensors_open(assignment.root, &assignment.device);
    for (size_t taken = 1;; clock_sleep(taken++ < READINGS_FOR_SUMMARY ? FIRST_PERIOD_S : PERIOD_S))
        event_send(&(Event){EVENT_READING, .reading = sensors_read(&sensors, clock_seconds())});
}
