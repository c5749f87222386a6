/* What sysfs says of an AMD or Intel GPU, or of the CPUs. */
#pragma once

#include <jansson.h>

typedef struct Probes Probes;

/* Finds the files once. `device` is a run document's; one that sysfs does not know gives empty samples. */
Probes *probes_open(const char *root, const json_t *device);
void probes_close(Probes *probes);

/* Readings that come from a counter are missing from the first sample. `now_s` is on any steady clock. */
void probes_sample(Probes *probes, double now_s, json_t *sample);

/* Adds what does not change while the card runs: an AMD card's firmware version and part number. */
void probes_describe(const Probes *probes, json_t *sample);
