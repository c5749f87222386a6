#include "agent/parent/run/limits.h"

#include <ctype.h>
#include <string.h>

#include "common/text.h"

/* With less of the card's memory the device is a slice of it, and has a slice of the bus. */
#define WHOLE_CARD_SHARE 0.8
/* Beyond this the limit is wrong, or the buffer lay in a cache. */
#define MOST_SHARE_PERCENT 105
/* Of its limits in bandwidth and vector arithmetic, a sound card of a judged design reaches at least the
 * first. Of others only their reading is judged, and only where it is under LEAST_SHARE_PERCENT. */
#define SURE_SHARE 0.85
#define USUAL_SHARE 0.75

static const char *const STREAMING[] = {"memory.read", "memory.write", "memory.copy", "memory.triad", NULL};
static const char *const ARITHMETIC[] = {"matrix.fp16",  "matrix.bf16",  "matrix.tf32",
                                         "matrix.fp64",  "matrix.fp8",   "matrix.int8",
                                         "compute.fp32", "compute.fp64", NULL};

/* Operations of one compute unit in one cycle, from the makers' data sheets and in the order above. They go
 * by model, since cards of one architecture are sold with their matrix units cut down. */
typedef struct {
    const char *models; /* any of these words, in the device's model or name */
    bool is_judged;     /* its kernels are known to come close to the limit */
    unsigned operations[COUNT_OF(ARITHMETIC) - 1];
} Design;

static const Design DESIGNS[] = {
    {"H100 H200 GH200", true, {4096, 4096, 2048, 256, 8192, 8192, 256, 128}},
    {"A100 A800 A30", true, {2048, 2048, 1024, 128, 0, 4096, 128, 64}},
    {"L4 L40S", false, {1024, 1024, 512, 0, 2048, 2048, 256, 4}},
    {"A10 A40", false, {1024, 1024, 512, 0, 0, 2048, 256, 4}},
    {"V100 V100S", false, {1024, 0, 0, 0, 0, 0, 128, 64}},
    {"T4", false, {1024, 0, 0, 0, 0, 2048, 128, 4}},
    {"gfx908", false, {1024, 512, 0, 0, 0, 1024}},
    {"gfx90a", false, {1024, 1024, 0, 256, 0, 1024}},
    {"gfx942", false, {2048, 2048, 1024, 256, 4096, 4096}},
};

static bool has_word(const char *text, const char *word) {
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) && !isalnum((unsigned char)at[strlen(word)]))
            return true;
    return false;
}

static const Design *design_of(const DeviceInfo *device) {
    for (const Design *design = DESIGNS; device->type == DEVICE_GPU && design < DESIGNS + COUNT_OF(DESIGNS);
         design++) {
        AUTO(Texts) words = {0};
        texts_add_items(&words, design->models);
        for (size_t i = 0; i < words.count; i++)
            if (has_word(device->model, words.items[i]) || has_word(device->name, words.items[i]))
                return design;
    }
    return NULL;
}

/* Gives the share, or NAN if the result gets none. */
static double add_share(Result *result, double limit) {
    double share = round(1000 * result->value / limit) / 10;
    if (!result->has_value || !(share <= MOST_SHARE_PERCENT))
        return NAN;
    result_add_fact(result, SHARE_OF_LIMIT, share);
    return share;
}

static void add_memory_shares(const Reading *last, Run *run) {
    /* NVML gives every kind of memory the clock at which it makes two transfers a cycle. */
    double limit = 2 * last->of[MAX_MEMORY_CLOCK_MHZ] * last->of[MEMORY_BUS_BITS] / 8 / 1000;
    if (!(limit > 0) || !((double)run->device.memory_bytes >= WHOLE_CARD_SHARE * last->of[TOTAL_BYTES]))
        return;
    run->health.of[MEMORY_LIMIT_GB_S] = round(10 * limit) / 10;
    for (Result *result = run->results.items; result < run->results.items + run->results.count; result++) {
        int place = text_index(result->metric->name, STREAMING);
        double share = place < 0 ? NAN : add_share(result, limit);
        if (place == 0)
            run->health.of[MEMORY_SHARE_PERCENT] = share;
    }
}

static double limit_of(const DeviceInfo *device, int place) {
    const Design *design = design_of(device);
    return design && place >= 0
               ? (double)device->compute_units * (double)device->clock_mhz / 1000 * design->operations[place]
               : NAN;
}

static bool is_judged(const DeviceInfo *device) {
    return design_of(device) && design_of(device)->is_judged;
}

static void add_arithmetic_share(const char *metric, Result *result, Run *run) {
    double share = add_share(result, limit_of(&run->device, text_index(metric, ARITHMETIC)));
    if (is_judged(&run->device) && text_starts_with(metric, "matrix.") && result->fallbacks == 0)
        run->health.of[MATRIX_SHARE_PERCENT] = fmin(run->health.of[MATRIX_SHARE_PERCENT], share);
}

void limits_add_shares(const Reading *last, Run *run) {
    add_memory_shares(last, run);
    for (Result *result = run->results.items; result < run->results.items + run->results.count; result++)
        add_arithmetic_share(result->metric->name, result, run);
}

void limits_add_burn_shares(Result *matrix_bursts, Run *run) {
    add_arithmetic_share("matrix.fp16", matrix_bursts, run);
    for (Result *result = run->results.items; result < run->results.items + run->results.count; result++)
        if (result->metric->area == AREA_MEMORY)
            run->health.of[MEMORY_SHARE_PERCENT] = add_share(result, run->health.of[MEMORY_LIMIT_GB_S]);
}

Norm limits_norm(const Run *run, const Result *result) {
    double limit = 100 * result->value / result_fact(result, SHARE_OF_LIMIT);
    bool is_steady =
        !text_starts_with(result->metric->name, BURN_PREFIX) && result->metric->area != AREA_MATRIX;
    if (is_steady && is_judged(&run->device))
        return (Norm){SURE_SHARE * limit, 0};
    if (!text_equal(result->metric->name, STREAMING[0]))
        return (Norm){NAN, NAN};
    return (Norm){USUAL_SHARE * limit, 1 - LEAST_SHARE_PERCENT / 100.0 / USUAL_SHARE};
}
