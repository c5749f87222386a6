/* Names for a device that outlast reboots, driver upgrades and a change of runtime. */
#pragma once

#include "common/base.h"

/* What a driver said about a device. Unknown texts are "". */
typedef struct {
    bool is_cpu;
    const char *name;        /* CL_DEVICE_NAME */
    const char *board_name;  /* AMD's marketing name; its device name is a code name */
    const char *host_cpu;    /* the kernel's name for the processor */
    const char *nvidia_uuid; /* only NVIDIA's: other vendors' can be a mere model number */
    const char *pci_address;
} Clues;

/* The caller frees both. Devices that nothing tells apart get the same uid here. */
char *identity_model(const Clues *clues);
char *identity_uid(const Clues *clues);
