#include "server/findings/causes.h"

#include "common/text.h"
#include "server/analysis/faults.h"
#include "server/findings/circumstances.h"

/* A link at half its width or a generation down loses about this much. */
#define HALVED (-0.4)

static const Cause
    DRIVER = {"driver", "The new driver: the devices that moved to it slowed down as they moved.",
              "Stop the rollout. Go back to the old driver on one host to confirm, and tell the vendor."},
    DRIVER_HERE = {"driver",
                   "It began with a change of driver, though the fleet does not show that this driver does "
                   "so in general.",
                   "Go back to the old driver here and measure again."},
    KERNEL = {"kernel", "It began with a change of kernel.",
              "Boot the old kernel and measure again; compare the boot options."},
    SHARED = {"shared", "Many hosts changed at once, and not with a driver: something that they share.",
              "Look for what changed everywhere that day: cooling, a power cap, firmware or configuration."},
    LINK_HALVED = {"link",
                   "Transfers run at half speed or less, and nothing else is slow: the PCIe link has lost "
                   "lanes or a generation.",
                   "Compare LnkSta with LnkCap in `lspci -vv` under load. Reseat the card or its riser."},
    LINK_SLOW = {"link", "Only transfers are slow: the PCIe link, or the host memory behind it.",
                 "Check the link in `lspci -vv` under load, and that the run uses the card's own NUMA node."},
    LINK_DOWN = {"link", "The PCIe link runs below what it is able to.",
                 "Reseat the card or its riser. If the slot is slower by design, accept the finding."},
    MEMORY = {"memory", "Only memory is slow: its clock, its temperature, the ECC mode or a lost channel.",
              "Compare the memory clock and ECC mode with a sibling's; on a CPU, the populated DIMMs."},
    CLOCKS = {"clocks",
              "Arithmetic is slow, and memory and transfers are not: the cores run at a lower clock.",
              "Compare clocks, power limit and temperature under load with a sibling's."},
    MEMORY_CLOCK = {"memory", "Its memory runs below its full clock.",
                    "Look for a locked clock or a power-saving state, and check the memory's temperature."},
    POWER = {"clocks", "Its cores are held at a low clock: a power limit, or a clock that was set by hand.",
             "Compare its power limit and clock settings with a sibling's, and reset them."},
    GOVERNOR = {"host", "The host's CPUs save power, which makes each launch slower.",
                "Set the CPU governor that the siblings have, and measure again."},
    BELOW_LIMIT = {"memory",
                   "Its memory gives far less than its clock and bus allow, whatever its siblings do.",
                   "Compare the memory clock under load with its maximum, and look for retired pages or rows "
                   "in `nvidia-smi -q`."},
    HOST_CLOCKS =
        {"host",
         "Arithmetic is slow on several devices of one host: its power supply, cooling or a power cap.",
         "Check the host's power supplies, fans and BMC log, and the devices' throttle reasons."},
    HOST_LATENCY = {"host",
                    "Only launches are slow, and they depend on the host's CPU more than on the device.",
                    "Compare the CPU governor, C-states and background load with a sibling's."},
    HOST = {"host", "Several devices of one host are slow together, so the host is the likelier cause.",
            "Check the host's load, power supplies, fans and BMC log."},
    COOLING = {"cooling", "The device runs hotter or is throttled.",
               "Check its fans, airflow, heat sink and power cables."},
    WEAR = {"cooling", "It gets slower bit by bit, as with dust, a failing fan or dry thermal paste.",
            "Compare its temperature and clocks under load with a sibling's."},
    DEVICE = {"device", "Several parts of the device are slow: it is throttled, or shared with another job.",
              "Check for other processes on it, then its clocks, power limit and temperature."},
    UNKNOWN = {"unknown", "These metrics do not point at one part.",
               "Run the agent's standard profile here, and compare with a sibling."},
    FASTER = {"unknown", "Something was repaired, upgraded or tuned.",
              "Accept it. If nothing was done here, find out what changed: siblings may gain too."},
    NOISY = {"contention",
             "Something disturbs it now and then: another job, or a clock that swings with heat or power.",
             "Measure while the host is idle, and watch the clocks and temperature."},
    TWO_SPEEDS = {"contention",
                  "It is in one of two states at each run: a power state, a NUMA placement, a link that "
                  "retrains, or another job.",
                  "Compare the health readings of a fast and a slow run."},
    WRONG = {"device", "The device or its driver gave an error or a wrong result.",
             "Keep jobs off it. Read the reason and the kernel log, then run the benchmark again."},
    NO_DRIVER =
        {"driver", "Its driver crashes or hangs as it loads, so nothing can use the device through OpenCL.",
         "Read the reason and the kernel log. Reboot if the driver was upgraded, or else install it again."},
    EVERYWHERE = {"shared",
                  "It fails on many hosts at once, which points at software and not at the devices.",
                  "Read the reason, and look for what was installed or configured that day."},
    HUNG = {"device", "The benchmark did not end in time: the driver hung, or the device was busy.",
            "Look in the kernel log for resets, and for other processes on the device."},
    ECC = {"memory",
           "Its memory has had errors that could not be corrected, so results may be wrong at full speed.",
           "Drain and reset it, then test its memory. Replace it if the count grows."},
    VANISHED =
        {"device",
         "Its host still reports, but not this device: it fell off the bus, lost its driver or was removed.",
         "Look for it in `lspci` and the kernel log. If it was removed, retire it."},
    SILENT = {"host", "The host is down, its agent is not run, or it cannot reach the server.",
              "Run `clfleet-agent status` there. If it is gone for good, retire its devices."},
    OUTAGE = {"shared",
              "Many hosts fell silent together: the network, power, or whatever starts their agents.",
              "Run `clfleet-agent status` on one of them."};

static const Cause *from_changes(const Finding *finding, const json_t *changes) {
    const json_t *heat = circumstances_find(changes, "temperature_c"),
                 *throttle = circumstances_find(changes, "throttle");
    if (circumstances_find(changes, "pcie_width") || circumstances_find(changes, "pcie_generation"))
        return &LINK_DOWN;
    if ((heat && faults_reading(heat, "to") > faults_reading(heat, "from")) ||
        (throttle && !text_equal(text_field(throttle, "to"), "none")))
        return &COOLING;
    if (circumstances_find(changes, "power_limit_w"))
        return &POWER;
    if (circumstances_find(changes, "governor") && area_of(finding_lead(finding)->metric) == AREA_LAUNCH)
        return &GOVERNOR;
    if (*finding_lead(finding)->driver_from && !finding->is_wave)
        return &DRIVER_HERE;
    return circumstances_find(changes, "kernel") ? &KERNEL : NULL;
}

/* Metrics of no one part, such as a pipeline, follow the others and say nothing themselves. */
static const Cause *from_pattern(const Finding *finding) {
    const Signal *lead = finding_lead(finding);
    Area area = AREA_OTHER;
    bool is_mixed = false, is_halved = false;
    for (size_t i = 0; i < finding->count; i++) {
        const Signal *signal = &finding->members[i].signal;
        Area here = area_of(signal->metric);
        is_mixed |= here != AREA_OTHER && area != AREA_OTHER && here != area;
        is_halved |= here == AREA_LINK && signal->change <= HALVED;
        area = here == AREA_OTHER ? area : here;
    }
    if (lead->shape == SHAPE_DRIFT && (is_mixed || area == AREA_COMPUTE || area == AREA_MEMORY))
        return &WEAR;
    if (is_mixed)
        return finding->devices > 1 ? &HOST : &DEVICE;
    if (area == AREA_LINK)
        return is_halved ? &LINK_HALVED : &LINK_SLOW;
    if (area == AREA_COMPUTE)
        return finding->devices > 1 ? &HOST_CLOCKS : &CLOCKS;
    if (area == AREA_OTHER)
        return finding->devices > 1 ? &HOST : &UNKNOWN;
    return area == AREA_MEMORY ? &MEMORY : &HOST_LATENCY;
}

const Cause *causes_infer(const Finding *finding, const json_t *changes, ClueKind clue, const char *reason) {
    static const Cause *const BY_SHAPE[SHAPE_COUNT] = {
        [SHAPE_NOISY] = &NOISY,       [SHAPE_TWO_SPEEDS] = &TWO_SPEEDS,
        [SHAPE_FAILED] = &WRONG,      [SHAPE_TIMEOUT] = &HUNG,
        [SHAPE_ECC] = &ECC,           [SHAPE_LINK] = &LINK_DOWN,
        [SHAPE_THROTTLE] = &COOLING,  [SHAPE_HOST_SILENT] = &SILENT,
        [SHAPE_VANISHED] = &VANISHED, [SHAPE_BELOW_LIMIT] = &BELOW_LIMIT,
    };
    static const Cause *const BY_CLUE[] = {[CLUE_LINK] = &LINK_DOWN,
                                           [CLUE_THROTTLE] = &COOLING,
                                           [CLUE_MEMORY_CLOCK] = &MEMORY_CLOCK,
                                           [CLUE_POWER] = &POWER,
                                           [CLUE_GOVERNOR] = &GOVERNOR};
    const Signal *lead = finding_lead(finding);
    const Cause *named = from_changes(finding, changes);
    if (lead->kind == KIND_DRIVER_REGRESSION)
        return &DRIVER;
    if (lead->kind == KIND_IMPROVEMENT)
        return &FASTER;
    if (lead->kind == KIND_FAILURE && text_starts_with(reason, "the driver "))
        return &NO_DRIVER;
    if (named && (lead->kind == KIND_REGRESSION || lead->kind == KIND_FAILURE))
        return named;
    if (clue != CLUE_NONE && !finding->is_wave)
        return BY_CLUE[clue];
    if (finding->is_wave && lead->kind != KIND_REGRESSION)
        return lead->kind == KIND_SILENT ? &OUTAGE : &EVERYWHERE;
    if (finding->is_wave)
        return &SHARED;
    return BY_SHAPE[lead->shape] ? BY_SHAPE[lead->shape] : from_pattern(finding);
}
