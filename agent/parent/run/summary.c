#include "agent/parent/run/summary.h"

#include <stdio.h>
#include <string.h>

#include "agent/parent/run/faults.h"
#include "common/text.h"

#define COLUMNS 100
#define INDENT "    "
#define DEEPER "      "

/* Breaks lines at spaces. */
PRINTF_LIKE(3) static void print_wrapped(const char *first, const char *later, const char *format, ...) {
    Note whole = {0};
    text_store_arguments(whole.text, format);
    AUTO_FREE char *clean = text_clean(whole.text);
    const char *text = clean, *indent = first;
    for (const char *space = NULL; strlen(text) > COLUMNS && (space = memrchr(text, ' ', COLUMNS));
         indent = later) {
        printf("%s%.*s\n", indent, (int)(space - text), text);
        text = space + 1;
    }
    printf("%s%s\n", indent, text);
}

static void print_headlines(const Run *run) {
    static const struct {
        const char *metric, *together, *title;
    } HEADLINES[] = {
        {"memory.read", TOGETHER_PREFIX "memory.read", "Memory, read"},
        {"compute.fp32", TOGETHER_PREFIX "compute.fp32", "Arithmetic, fp32"},
        {"matrix.fp16", NULL, "Matrix units, fp16"},
        {"transfer.to_device", TOGETHER_PREFIX "transfer.to_device", "Transfers to it"},
    };
    for (size_t i = 0; i < COUNT_OF(HEADLINES); i++) {
        const Result *result = run_find_value(run, HEADLINES[i].metric),
                     *together = run_find_value(run, HEADLINES[i].together);
        if (!result)
            continue;
        double of_limit = result_fact(result, SHARE_OF_LIMIT),
               of_alone = together ? result_fact(together, SHARE_OF_ALONE) : NAN;
        printf(INDENT "%-19s %s %s", HEADLINES[i].title, label_number(result->value).text,
               result->metric->unit);
        if (!isnan(of_limit))
            printf(", %.1f%% of its limit", of_limit);
        if (!isnan(of_alone))
            printf("; %.0f%% of that with all devices at work", of_alone);
        putchar('\n');
    }
}

static void print_health(const Reading *health) {
    static const struct {
        Quantity quantity, most; /* the same if it has none */
        const char *lead, *unit;
    } SHOWN[] = {
        {TEMPERATURE_C, TEMPERATURE_C, "", " C"},
        {MEMORY_TEMPERATURE_C, MEMORY_TEMPERATURE_C, "memory ", " C"},
        {CLOCK_MHZ, MAX_CLOCK_MHZ, "clock ", " MHz"},
        {MEMORY_CLOCK_MHZ, MAX_MEMORY_CLOCK_MHZ, "memory ", " MHz"},
        {POWER_W, POWER_LIMIT_W, "", " W"},
        {PCIE_GENERATION, PCIE_MAX_GENERATION, "PCIe generation ", ""},
        {PCIE_WIDTH, PCIE_MAX_WIDTH, "", " lanes"},
        {NVLINKS_UP, NVLINKS, "", " NVLinks up"},
        {ECC_UNCORRECTED, ECC_UNCORRECTED, "", " uncorrected ECC errors"},
    };
    AUTO(Buffer) text = {0};
    for (size_t i = 0; i < COUNT_OF(SHOWN); i++) {
        if (isnan(health->of[SHOWN[i].quantity]))
            continue;
        buffer_format(&text, "%s%s%.0f", text.size ? ", " : "Under load: ", SHOWN[i].lead,
                      health->of[SHOWN[i].quantity]);
        if (SHOWN[i].most != SHOWN[i].quantity && !isnan(health->of[SHOWN[i].most]))
            buffer_format(&text, " of %.0f", health->of[SHOWN[i].most]);
        buffer_append_text(&text, SHOWN[i].unit);
    }
    const char *lead = text.size ? "; held back by " : "Held back by ";
    for (Throttle throttle = 0; throttle < THROTTLE_COUNT; throttle++) {
        if (health->active_throttles >> throttle & 1) {
            buffer_format(&text, "%s%s", lead, THROTTLE_NAMES[throttle]);
            lead = " and ";
        }
    }
    if (text.size > 0)
        print_wrapped(INDENT, DEEPER, "%s.", text.data);
}

/* What a result has to say under some heading; NULL after the last. */
typedef const char *(*Remark)(const Result *result, size_t index);

static const char *fault_of(const Result *result, size_t index) {
    return index == 0 && result_status(result) >= STATUS_FAILED ? result->message : NULL;
}

static const char *omission_of(const Result *result, size_t index) {
    bool is_left_out = result_status(result) == STATUS_SKIPPED || result->reason == REASON_UNVERIFIED;
    return index == 0 && is_left_out ? result->message : NULL;
}

static const char *note_at(const Result *result, size_t index, bool is_warning) {
    for (size_t i = 0; i < result->notes.count; i++)
        if (result->notes.items[i].is_warning == is_warning && index-- == 0)
            return result->notes.items[i].text;
    return NULL;
}

static const char *warning_of(const Result *result, size_t index) {
    return note_at(result, index, true);
}

static const char *note_of(const Result *result, size_t index) {
    return note_at(result, index, false);
}

static bool has_remark(const Result *result, Remark remark, const char *text) {
    size_t index = 0;
    while (remark(result, index) && !text_equal(remark(result, index), text))
        index++;
    return remark(result, index) != NULL;
}

/* Prints each remark once, with the first few of the metrics that share it. Gives how many there are. */
static size_t print_remarks(const Run *run, const char *heading, Remark remark) {
    const size_t most_named = 4;
    AUTO(Texts) told = {0};
    const Result *end = run->results.items + run->results.count;
    for (const Result *first = run->results.items; first < end; first++) {
        for (size_t i = 0; remark(first, i); i++) {
            const char *text = remark(first, i);
            if (texts_have(&told, text))
                continue;
            texts_add(&told, text_copy(text));
            AUTO(Buffer) names = {0};
            size_t count = 0;
            for (const Result *other = first; other < end; other++)
                if (has_remark(other, remark, text) && count++ < most_named)
                    buffer_format(&names, "%s%s", other == first ? "" : ", ", other->metric->name);
            if (count > most_named)
                buffer_format(&names, " and %zu more", count - most_named);
            print_wrapped(INDENT, DEEPER, "%s %s: %.600s", heading, names.data, text);
        }
    }
    return told.count;
}

/* Gives how many there are. */
static size_t print_sensor_faults(const Reading *health) {
    AUTO_FREE Faults faults = faults_of_health(health);
    for (size_t i = 0; i < faults.count; i++)
        printf(INDENT "%s: it %s.\n", faults.items[i].grade == GRADE_CRITICAL ? "FAULT" : "Warning",
               faults.items[i].text.text);
    return faults.count;
}

void summary_print(const Run *run) {
    bool is_smoke = run->profile->kind == PROFILE_SMOKE;
    size_t measured = 0;
    for (size_t i = 0; i < run->results.count; i++)
        measured += run->results.items[i].has_value;
    putchar('\n');
    if (is_smoke)
        puts(INDENT "A smoke run only checks results: its values mean nothing.");
    else
        print_headlines(run);
    print_health(&run->health);
    size_t remarks = print_sensor_faults(&run->health);
    remarks += print_remarks(run, "FAULT in", fault_of);
    remarks += print_remarks(run, "Not measured:", omission_of);
    remarks += is_smoke ? 0 : print_remarks(run, "Warning on", warning_of);
    if (run->disturbance)
        print_wrapped(INDENT, DEEPER, "Disturbed, so analysis leaves this run out: %s.", run->disturbance);
    if (run->together > 1)
        printf(INDENT "%zu devices were measured at the same time, and may have slowed each other.\n",
               run->together);
    if (remarks == 0 && measured > 0 && !run->disturbance)
        printf(INDENT "%zu result%s passed the checks, and none failed.\n", measured, text_plural(measured));
}

void summary_print_notes(const Run *run) {
    putchar('\n');
    print_remarks(run, "Note on", note_of);
}
