/* Devices and runs as a person reads them, on standard output. */
#pragma once

#include "agent/parent/run/run.h"

void table_print_device(size_t index, const DeviceInfo *device);
void table_print_run(size_t index, const Run *run, bool with_notes);
