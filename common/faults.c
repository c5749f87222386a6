#include "common/faults.h"

#include "common/text.h"

/* Sound memory and sound links have a corrected error now and then. Failing ones have thousands. */
#define BURST 500

const FaultFlag FAULT_FLAGS[] = {
    {HEALTH_PREFIX "lost", AREA_OTHER, "fell off the bus"},
    {HEALTH_PREFIX "remap_failed", AREA_MEMORY, "could not remap a bad row of its memory"},
    {HEALTH_PREFIX "remap_pending", AREA_MEMORY, "needs a reset to remap a bad row of its memory"},
    {HEALTH_PREFIX "retirement_failed", AREA_MEMORY, "could not retire a bad page of its memory"},
    {HEALTH_PREFIX "retirement_pending", AREA_MEMORY, "needs a reset to retire a bad page of its memory"},
    {HEALTH_PREFIX "xid_errors", AREA_OTHER, "raised an Xid error"},
    {0},
};

const FaultCounter FAULT_COUNTERS[] = {
    {HEALTH_PREFIX "ecc_corrected", AREA_MEMORY, BURST, "corrected ECC errors"},
    {HEALTH_PREFIX "remapped_rows_corrected", AREA_MEMORY, 1, "rows remapped for corrected errors"},
    {HEALTH_PREFIX "remapped_rows_uncorrected", AREA_MEMORY, 1, "rows remapped for uncorrected errors"},
    {HEALTH_PREFIX "retired_pages", AREA_MEMORY, 1, "retired pages"},
    {HEALTH_PREFIX "pcie_replays", AREA_LINK, BURST, "PCIe replays"},
    {HEALTH_PREFIX "pcie_corrected", AREA_LINK, BURST, "corrected PCIe errors"},
    {HEALTH_PREFIX "pcie_uncorrected", AREA_LINK, 1, "uncorrected PCIe errors"},
    {HEALTH_PREFIX "nvlink_errors", AREA_OTHER, BURST, "NVLink CRC errors and replays"},
    {HEALTH_PREFIX "nvlink_recoveries", AREA_OTHER, 1, "NVLink recoveries"},
    {0},
};

const FaultFlag *faults_find_flag(const char *metric) {
    for (const FaultFlag *flag = FAULT_FLAGS; flag->metric; flag++)
        if (text_equal(flag->metric, metric))
            return flag;
    return NULL;
}

const FaultCounter *faults_find_counter(const char *metric) {
    for (const FaultCounter *counter = FAULT_COUNTERS; counter->metric; counter++)
        if (text_equal(counter->metric, metric))
            return counter;
    return NULL;
}
