/* What NVIDIA's management library says of one GPU. It is loaded only where it is installed. */
#pragma once

#include <jansson.h>

typedef struct Nvml Nvml;

/* NULL if there is no library, or it does not know the `device` of a run document. It stays open until exit.
 */
const Nvml *nvml_open(const json_t *device);

/* Its readings replace those that the sample has, but a link's maximum is only ever lowered. */
void nvml_sample(const Nvml *nvml, json_t *sample);

/* Adds what does not change while the card runs: its firmware version and part number. */
void nvml_describe(const Nvml *nvml, json_t *sample);
