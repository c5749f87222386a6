/* A source of readings: one vendor's way to ask, in a file of its own. reader.c lists them. */
#pragma once

#include "agent/sensors/probes.h"
#include "agent/shared/device_info.h"

/* What the sources of one device share. */
typedef struct {
    const char *root; /* goes before /sys */
    const DeviceInfo *device;
    char *pci_folder;  /* NULL if sysfs does not know the device */
    double pci_vendor; /* NAN likewise */
    Reading constants; /* what does not change while the device runs; each reading starts as a copy */
    Probes probes;     /* the files to read each time */
    unsigned open_sources;
} Sensors;

typedef struct {
    /* False if the source does not know the device. It may add to `constants` and `probes`. */
    bool (*open)(Sensors *sensors);
    /* Optional: adds what no probe gives. */
    void (*read)(const Sensors *sensors, Reading *reading);
} SensorSource;

extern const SensorSource AMD_SOURCE, CPU_SOURCE, INTEL_SOURCE, NVIDIA_SOURCE, NVIDIA_ERRORS_SOURCE,
    PCIE_SOURCE;
