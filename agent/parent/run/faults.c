#include "agent/parent/run/faults.h"

#include "common/faults.h"
#include "common/text.h"

static void add(Faults *faults, bool is_so, Fault fault) {
    if (is_so)
        list_add(faults, fault);
}

static Label describe_flag(const FaultFlag *flag, const Reading *health) {
    AUTO(Buffer) text = {0};
    buffer_append_text(&text, flag->what);
    for (size_t i = 0; text_ends_with(flag->metric, "xid_errors") && i < MOST_XIDS && health->xids[i]; i++)
        buffer_format(&text, "%s%u", i ? ", " : ": ", health->xids[i]);
    return label_format("%s", text.data);
}

static void add_errors(Faults *faults, const Reading *health) {
    double errors = health->of[ECC_UNCORRECTED];
    for (const FaultFlag *flag = FAULT_FLAGS; flag->metric; flag++)
        add(faults, reading_get(health, faults_reading_of(flag->metric)) > 0,
            (Fault){flag->metric, GRADE_CRITICAL, NAN, flag->area != AREA_MEMORY,
                    describe_flag(flag, health)});
    add(faults, errors > 0,
        (Fault){HEALTH_PREFIX "ecc_uncorrected", GRADE_CRITICAL, errors, false,
                label_format("has %.0f uncorrected ECC error%s", errors, errors > 1 ? "s" : "")});
}

static void add_heat(Faults *faults, const Reading *health) {
    static const char *const CAUSES[THROTTLE_COUNT] = {[THROTTLE_HARDWARE] = "a hardware slowdown",
                                                       [THROTTLE_THERMAL] = "heat",
                                                       [THROTTLE_POWER_BRAKE] = "the host's power brake"};
    const double *of = health->of;
    add(faults, of[TEMPERATURE_MARGIN_C] <= 0,
        (Fault){HEALTH_PREFIX "temperature_margin_c", GRADE_CRITICAL, of[TEMPERATURE_MARGIN_C], true,
                label_format("is at %.0f C, and its limit is %.0f", of[TEMPERATURE_C],
                             floor(of[TEMPERATURE_C] + of[TEMPERATURE_MARGIN_C]))});
    add(faults, of[MEMORY_TEMPERATURE_MARGIN_C] <= 0,
        (Fault){HEALTH_PREFIX "memory_temperature_margin_c", GRADE_CRITICAL, of[MEMORY_TEMPERATURE_MARGIN_C],
                true,
                label_format("has its memory at %.0f C, and the limit is %.0f", of[MEMORY_TEMPERATURE_C],
                             floor(of[MEMORY_TEMPERATURE_C] + of[MEMORY_TEMPERATURE_MARGIN_C]))});
    for (int throttle = THROTTLE_COUNT - 1; throttle >= THROTTLE_HARDWARE; throttle--)
        add(faults, health->active_throttles >> throttle & 1,
            (Fault){HEALTH_PREFIX "throttle", GRADE_CRITICAL, NAN, true,
                    label_format("is held back by %s", CAUSES[throttle])});
}

static void add_shortfalls(Faults *faults, const Reading *health) {
    const double *of = health->of;
    const struct {
        const char *metric;
        double value, least;
        const char *format;
    } shortfalls[] = {
        {HEALTH_PREFIX "pcie_width", of[PCIE_WIDTH], of[PCIE_MAX_WIDTH],
         "has a PCIe link of %.0f lanes, not %.0f"},
        {HEALTH_PREFIX "pcie_generation", of[PCIE_GENERATION], of[PCIE_MAX_GENERATION],
         "has a PCIe link of generation %.0f, not %.0f"},
        {HEALTH_PREFIX "nvlinks_up", of[NVLINKS_UP], health->usual_nvlinks_up,
         "has %.0f NVLinks up, not %.0f"},
        {HEALTH_PREFIX "memory_share_percent", of[MEMORY_SHARE_PERCENT], LEAST_SHARE_PERCENT,
         "reads its memory at %.0f%% of the limit; a healthy card reaches over %.0f%%"},
        {HEALTH_PREFIX "matrix_share_percent", of[MATRIX_SHARE_PERCENT], LEAST_SHARE_PERCENT,
         "runs its matrix units at %.0f%% of their limit; a healthy card reaches over %.0f%%"},
    };
    for (size_t i = 0; i < COUNT_OF(shortfalls); i++)
        add(faults, shortfalls[i].value < shortfalls[i].least,
            (Fault){shortfalls[i].metric, GRADE_CRITICAL, shortfalls[i].value, false,
                    label_format(shortfalls[i].format, shortfalls[i].value, shortfalls[i].least)});
}

Faults faults_of_health(const Reading *health) {
    Faults faults = {0};
    add_errors(&faults, health);
    add_heat(&faults, health);
    add_shortfalls(&faults, health);
    for (const FaultCounter *counter = FAULT_COUNTERS; counter->metric; counter++) {
        double rise =
            health->rises[text_index(faults_reading_of(counter->metric), QUANTITY_NAMES) - FIRST_COUNTER];
        add(&faults, rise >= counter->burst,
            (Fault){counter->metric, GRADE_WARNING, rise, false,
                    label_format("has new %s: %.0f", counter->what, rise)});
    }
    return faults;
}
