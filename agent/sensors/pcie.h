/* A card's PCIe link and NUMA node, for any vendor. */
#pragma once

#include <jansson.h>

/* `folder` is the device's, from sysfs_pci_folder. */
void pcie_sample(const char *folder, json_t *sample);
