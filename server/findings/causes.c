#include "server/findings/causes.h"

#include "common/text.h"
#include "server/analysis/readings.h"
#include "server/findings/circumstances.h"

/* A link at half its width or a generation down loses about this much. */
#define HALVED (-0.4)

static const Cause
    DRIVER = {"driver", "The devices slowed down when they moved to the new driver.",
              "Stop the rollout. Go back to the old driver on one host to confirm, and tell the vendor."},
    DRIVER_HERE =
        {"driver",
         "It began with a change of driver. The Drivers page says what that driver does to other devices.",
         "Go back to the old driver here and measure again."},
    KERNEL = {"kernel", "It began with a change of kernel.",
              "Boot the old kernel and measure again; compare the boot options."},
    FIRMWARE = {"firmware", "It began with a change of firmware.",
                "Put the old firmware back on one device, and measure again."},
    EVENT = {"event", NULL, /* the metrics say more than it could */
             "Check what was done then. If you can, take it back on one host and measure again."},
    BATCH_OR_DRIVER = {"batch",
                       "What is slow here has always run another driver than the devices of normal speed, so "
                       "the data cannot tell the hardware from the driver.",
                       "Put the others' driver on one slow host, or this driver on one good host, and "
                       "measure again. If the speed follows the driver, it is the driver."},
    BATCH = {"batch",
             "A whole group of devices is equally slow, and has been from its first run, so the cause is "
             "something that they share.",
             "Compare one of them with a good sibling: part number, firmware, power limit, BIOS settings and "
             "cooling. If they are meant to be slower, accept the finding."},
    PATTERN = {"diversity",
               "Healthy hardware often forms steady groups that differ this little, or by their slot. A slow "
               "device within a group is still found.",
               "Nothing needs doing. Accept it to take it off the list."},
    SHARED = {"shared",
              "Many hosts changed at once without a rollout, so the cause is something that they share.",
              "Look for what changed everywhere that day: cooling, a power cap, firmware or configuration."},
    LINK_HALVED =
        {"link",
         "Transfers run at about half speed or less, as when the PCIe link has lost lanes or a generation.",
         "Compare LnkSta with LnkCap in `lspci -vv` under load. Reseat the card or its riser."},
    LINK_SLOW = {"link", "Transfers are slow, which points at the PCIe link or the host memory behind it.",
                 "Check the link in `lspci -vv` under load, and that the run uses the card's own NUMA node."},
    LINK_DOWN = {"link", "The PCIe link runs below its full width or speed.",
                 "Reseat the card or its riser. If the slot is slower by design, accept the finding."},
    MEMORY = {"memory",
              "Memory is slow, which points at its clock, its temperature, the ECC mode or a lost channel.",
              "Compare the memory clock and ECC mode with a sibling's; on a CPU, the populated DIMMs."},
    CLOCKS = {"clocks", "Arithmetic is slow, as when the cores run at a lower clock.",
              "Compare clocks, power limit and temperature under load with a sibling's."},
    MEMORY_CLOCK = {"memory", "Its memory runs below its full clock.",
                    "Look for a locked clock or a power-saving state, and check the memory's temperature."},
    MATRIX = {"matrix", "Work on the matrix units is slow.",
              "They draw the most power, so compare the power limit and the temperature with a sibling's. If "
              "those agree, suspect the card."},
    SHARED_LINK =
        {"link",
         "Transfers are slow only while the host's other devices transfer too: they share a PCIe "
         "switch, a root port or the host's memory.",
         "Compare `lspci -tv`, the switches' own links and the populated DIMMs with a sibling host's."},
    SHARED_POWER = {"host",
                    "It is slow only while the host's other devices work too, as with a weak power supply or "
                    "poor airflow.",
                    "Check the host's power supplies, fans, air baffles and BMC log."},
    POWER_LIMIT = {"power",
                   "Its power limit is lower than it was, or than its siblings', and holds its clocks down.",
                   "Set the power limit back (`nvidia-smi -pl`, `amd-smi set`). If it is meant to be lower, "
                   "accept the finding."},
    POWER_BRAKE =
        {"power",
         "The host has pulled the power brake, as it does when a power supply fails or is overloaded.",
         "Check the host's power supplies, the power cables and the BMC log."},
    LOW_CLOCK = {"clocks",
                 "Its cores are held at a low clock, by a power limit or by a clock that was set by hand.",
                 "Compare its power limit and clock settings with a sibling's, and reset them."},
    GOVERNOR = {"host", "The host's CPUs save power, which makes each launch slower.",
                "Set the CPU governor that the siblings have, and measure again."},
    BELOW_LIMIT = {"memory",
                   "Its memory gives far less than its clock and bus allow, whatever its siblings do.",
                   "Compare the memory clock under load with its maximum, and look for retired pages or rows "
                   "in `nvidia-smi -q`."},
    HOST_CLOCKS = {"host",
                   "Arithmetic is slow on several devices of one host, which points at its power supply, "
                   "cooling or a power cap.",
                   "Check the host's power supplies, fans and BMC log, and the devices' throttle reasons."},
    HOST_LATENCY = {"host",
                    "What is slow here depends on the host's CPUs and memory more than on the device.",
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
    TOOL = {"unknown",
            "The tool gave no result. That may be the device's fault, or that of the tool's installation or "
            "settings.",
            "Read the reason and the kernel log, then run the tool by hand on this host."},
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
    ECC_BURST = {"memory",
                 "Its memory has had a burst of errors. They were corrected, but such bursts often come "
                 "before errors that cannot be.",
                 "Drain it and test its memory, and look for remapped rows or retired pages. Replace it if "
                 "the burst goes on."},
    BAD_ROWS =
        {"memory", "Parts of its memory have gone bad. The card sets them aside while it has spares.",
         "Drain and reset it, and burn it. Return it if it has run out of spares, or if more parts go bad."},
    XID = {"device", "Its driver has reported a fault of the card, or has lost it.",
           "Keep jobs off it. Read the kernel log, check its power and its seat, reset it, and burn it."},
    LINK_ERRORS = {"link", "Its PCIe link has errors, as with a bad contact, riser or retimer.",
                   "Reseat the card or its riser, and burn it. See whether the errors move with the card."},
    NVLINK =
        {"link", "An NVLink is down or has errors, which slows or ends jobs that span several GPUs.",
         "Run `nvidia-smi nvlink -s` and `-e`, check the fabric manager or the bridges, and reset the GPUs."},
    BURN = {"device", "It fails under sustained load, which short runs may not show.",
            "Keep jobs off it, and check its cooling and power. A burn of 10 min clears this finding if it "
            "passes."},
    SENSOR =
        {"sensor",
         "A sensor gives a value that no device can have, so the sensor or its driver is at fault. The value "
         "is not used.",
         "Compare it with the vendor's own tool. If that agrees, reset the device or update its firmware."},
    MISSING =
        {"device",
         "A device may never have been seen on this host: it is not seated, has no power, or has no driver.",
         "Count the cards in `lspci`, and look in the kernel log. If the host is built with fewer, accept "
         "the finding."},
    SHARED_KEY = {"identity",
                  "Two machines sign with one key, as after an image was cloned. Their results are mixed "
                  "under one name, and one can hide the other's faults.",
                  "On all but one of them, delete key.pem in the agent's state folder and enrol again under "
                  "a name of its own."},
    VANISHED =
        {"device",
         "Its host still reports, but this device is missing: it fell off the bus, lost its driver, or was "
         "removed "
         "or moved to another host.",
         "Look for it in `lspci` and the kernel log. If it was removed or has moved to another host, retire "
         "it here."},
    SILENT = {"host", "The host is down, its agent is not run, or it cannot reach the server.",
              "Run `clfleet-agent status` there. If it is gone for good, retire its devices."},
    OUTAGE = {"shared",
              "Many hosts fell silent together, which points at the network, power, or whatever starts their "
              "agents.",
              "Run `clfleet-agent status` on one of them."};

#define IN(area) (1U << (area))
#define IN_DEVICE (IN(AREA_MEMORY) | IN(AREA_COMPUTE) | IN(AREA_MATRIX) | IN(AREA_OTHER))

/* 1 if the reading rose as the finding began, -1 if it fell, else 0. */
static int way_of(const json_t *changes, const char *what) {
    const json_t *change = circumstances_find(changes, what);
    return ORDER(readings_get(change, "to"), readings_get(change, "from"));
}

static const Cause *from_readings(const json_t *changes) {
    const json_t *throttle = circumstances_find(changes, "throttle");
    unsigned began = readings_throttles(json_object_get(throttle, "to")) &
                     ~readings_throttles(json_object_get(throttle, "from"));
    if (way_of(changes, "power_limit_w") < 0)
        return &POWER_LIMIT;
    if (began & THROTTLE_BRAKE)
        return &POWER_BRAKE;
    if ((began & THROTTLE_HEAT) || way_of(changes, "temperature_c") > 0)
        return &COOLING;
    return began ? &LOW_CLOCK : NULL;
}

/* A reading counts only if it could have done what was seen. */
static const Cause *from_changes(const Finding *finding, const json_t *changes) {
    const Signal *lead = finding_lead(finding);
    unsigned areas = lead->kind == KIND_FAILURE ? ~0U : finding_slow_areas(finding);
    const Cause *read = areas & IN_DEVICE ? from_readings(changes) : NULL;
    if ((areas & (IN(AREA_LINK) | IN(AREA_HOST) | IN(AREA_OTHER))) &&
        (way_of(changes, "pcie_width") < 0 || way_of(changes, "pcie_generation") < 0))
        return &LINK_DOWN;
    if (read && (lead->kind != KIND_FAILURE || read == &COOLING))
        return read;
    if (circumstances_find(changes, "governor") && !(areas & IN_DEVICE))
        return &GOVERNOR;
    if (finding->is_wave)
        return NULL;
    if (*lead->driver_from)
        return &DRIVER_HERE;
    return circumstances_find(changes, "kernel")     ? &KERNEL
           : circumstances_find(changes, "firmware") ? &FIRMWARE
                                                     : NULL;
}

static bool is_halved(const Finding *finding) {
    for (size_t i = 0; i < finding->count; i++)
        if (finding->members[i].signal.area == AREA_LINK && finding->members[i].signal.change <= HALVED)
            return true;
    return false;
}

static bool is_slow_only_in_company(const Finding *finding) {
    for (const Member *member = finding->members; member < finding->members + finding->count; member++)
        if (finding_rests_on(finding, &member->signal) && signal_is_slowness(&member->signal) &&
            !text_starts_with(member->signal.metric, TOGETHER_PREFIX))
            return false;
    return text_starts_with(finding_lead(finding)->metric, TOGETHER_PREFIX);
}

/* Metrics of the host or of no one part, such as a pipeline, follow the others and add nothing to them. */
static const Cause *from_pattern(const Finding *finding) {
    unsigned all = finding_slow_areas(finding), areas = all & ~(IN(AREA_OTHER) | IN(AREA_HOST));
    bool is_several = finding->devices > 1;
    if (finding_lead(finding)->shape == SHAPE_DRIFT && (areas & IN_DEVICE))
        return &WEAR;
    if (is_slow_only_in_company(finding))
        return areas == IN(AREA_LINK) ? &SHARED_LINK : &SHARED_POWER;
    if (areas == IN(AREA_LINK) || areas == (IN(AREA_LINK) | IN(AREA_LAUNCH)))
        return is_halved(finding) ? &LINK_HALVED : &LINK_SLOW;
    if (areas == IN(AREA_MATRIX))
        return &MATRIX;
    if (areas && !(areas & ~(IN(AREA_COMPUTE) | IN(AREA_MATRIX))))
        return is_several ? &HOST_CLOCKS : &CLOCKS;
    if (areas == IN(AREA_MEMORY))
        return &MEMORY;
    if (areas == IN(AREA_LAUNCH) || all == IN(AREA_HOST))
        return &HOST_LATENCY;
    if (is_several)
        return &HOST;
    return areas ? &DEVICE : &UNKNOWN;
}

/* NULL unless the signal leaves no doubt, whatever else changed. */
static const Cause *from_lead_alone(const Signal *lead) {
    if (lead->kind == KIND_DRIVER_REGRESSION)
        return &DRIVER;
    if (lead->kind == KIND_IMPROVEMENT)
        return &FASTER;
    if (lead->failure == FAILURE_DRIVER)
        return &NO_DRIVER;
    if (lead->shape != SHAPE_FLAG && lead->shape != SHAPE_RISE)
        return NULL;
    return lead->area == AREA_MEMORY   ? &BAD_ROWS
           : lead->area == AREA_LINK   ? &LINK_ERRORS
           : lead->shape == SHAPE_FLAG ? &XID
                                       : &NVLINK;
}

const Cause *causes_infer(const Finding *finding, const json_t *changes, ClueKind clue, bool follows_event) {
    static const Cause *const BY_SHAPE[SHAPE_COUNT] = {
        [SHAPE_NOISY] = &NOISY,
        [SHAPE_TWO_SPEEDS] = &TWO_SPEEDS,
        [SHAPE_FAILED] = &WRONG,
        [SHAPE_TIMEOUT] = &HUNG,
        [SHAPE_ECC] = &ECC,
        [SHAPE_LINK] = &LINK_DOWN,
        [SHAPE_THROTTLE] = &COOLING,
        [SHAPE_HOST_SILENT] = &SILENT,
        [SHAPE_VANISHED] = &VANISHED,
        [SHAPE_BELOW_LIMIT] = &BELOW_LIMIT,
        [SHAPE_GROUP] = &PATTERN,
        [SHAPE_ECC_CORRECTED] = &ECC_BURST,
        [SHAPE_SENSOR] = &SENSOR,
        [SHAPE_MISSING] = &MISSING,
        [SHAPE_SHARED_KEY] = &SHARED_KEY,
        [SHAPE_HOT] = &COOLING,
        [SHAPE_NVLINK] = &NVLINK,
    };
    static const Cause *const BY_CLUE[] = {
        [CLUE_LINK] = &LINK_DOWN,          [CLUE_THROTTLE] = &COOLING,          [CLUE_BRAKE] = &POWER_BRAKE,
        [CLUE_POWER_LIMIT] = &POWER_LIMIT, [CLUE_MEMORY_CLOCK] = &MEMORY_CLOCK, [CLUE_CLOCK] = &LOW_CLOCK,
        [CLUE_GOVERNOR] = &GOVERNOR};
    const Signal *lead = finding_lead(finding);
    const Cause *named = from_changes(finding, changes);
    if (from_lead_alone(lead))
        return from_lead_alone(lead);
    if (lead->kind == KIND_FAILURE && metric_is_of_burn(lead->metric) && !named && !finding->is_wave)
        return &BURN;
    if (named && (lead->kind == KIND_REGRESSION || lead->kind == KIND_FAILURE))
        return named;
    if (clue != CLUE_NONE && !finding->is_wave)
        return BY_CLUE[clue];
    if (follows_event && lead->kind == KIND_REGRESSION)
        return &EVENT;
    if (lead->kind == KIND_OUTLIER && text_equal(lead->trait, "driver"))
        return &BATCH_OR_DRIVER;
    if (lead->kind == KIND_OUTLIER && finding->hosts > 1)
        return &BATCH;
    if (finding->is_wave && lead->kind != KIND_REGRESSION)
        return lead->kind == KIND_SILENT ? &OUTAGE : &EVERYWHERE;
    if (finding->is_wave)
        return &SHARED;
    if (lead->shape == SHAPE_BELOW_LIMIT && lead->area == AREA_MATRIX)
        return from_pattern(finding);
    if (lead->kind == KIND_FAILURE && metric_is_of_tool(lead->metric) && lead->failure != FAILURE_WRONG)
        return &TOOL;
    return BY_SHAPE[lead->shape] ? BY_SHAPE[lead->shape] : from_pattern(finding);
}

static void append_areas(Buffer *text, const char *heading, unsigned areas) {
    static const char *const WORDS[AREA_COUNT] = {[AREA_MEMORY] = "memory",
                                                  [AREA_COMPUTE] = "arithmetic",
                                                  [AREA_MATRIX] = "matrix units",
                                                  [AREA_LINK] = "transfers",
                                                  [AREA_LAUNCH] = "launches"};
    size_t start = text->size;
    for (unsigned area = 0; area < AREA_COUNT; area++)
        if (WORDS[area] && (areas & IN(area)))
            buffer_format(text, "%s%s", text->size == start ? heading : ", ", WORDS[area]);
    buffer_append_text(text, text->size > start ? "." : "");
}

char *causes_explain(const Finding *finding, const Cause *cause, const char *event) {
    const Signal *lead = finding_lead(finding);
    unsigned slow = finding_slow_areas(finding), normal = ~slow;
    Buffer text = {0};
    if (*event)
        buffer_format(&text, "It began right after \u201c%s\u201d, which may be the cause. ", event);
    buffer_append_text(&text, (cause != &EVENT    ? cause
                               : finding->is_wave ? &SHARED
                                                  : from_pattern(finding))
                                  ->why);
    if (lead->kind != KIND_OUTLIER && lead->kind != KIND_REGRESSION)
        return text.data;
    for (const Member *member = finding->members; member < finding->members + finding->count; member++)
        if (finding_rests_on(finding, &member->signal) && signal_is_slowness(&member->signal))
            normal &= member->signal.normal_areas;
    append_areas(&text, " Measured as usual: ", normal);
    append_areas(&text, " Not shown to be healthy: ",
                 (IN(AREA_MEMORY) | IN(AREA_COMPUTE) | IN(AREA_LINK)) & ~slow & ~normal);
    return text.data;
}
