/* Devices and runs as a person reads them, on standard output. */
#pragma once

#include <jansson.h>

void report_device(size_t index, const json_t *device);
void report_run(size_t index, const json_t *run);
