#include "tests/bench/readings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

/* The figure follows the words on their line, or, under a heading, each colon up to a blank line. */
static const struct {
    const char *metric, *words;
    double scale;
    bool is_heading;
} PLACES[] = {
    {"memory.read", "Global memory bandwidth (GBPS)", 1, true},
    {"memory.local", "Local memory bandwidth (GBPS)", 1, true},
    {"memory.image", "Image memory bandwidth (GBPS)", 1, true},
    {"compute.fp16", "Half-precision compute (GFLOPS)", 1, true},
    {"compute.fp32", "Single-precision compute (GFLOPS)", 1, true},
    {"compute.fp64", "Double-precision compute (GFLOPS)", 1, true},
    {"compute.int16", "Integer short (16bit) compute (GOPS)", 1, true},
    {"compute.int32", "Integer compute (GOPS)", 1, true},
    {"compute.int32", "Integer compute (GIOPS)", 1, true},
    {"memory.copy", "\nCopy ", 1e-3, false},
    {"memory.triad", "\nTriad ", 1e-3, false},
    {"memory.read", "( coalesced read      )", 1, false},
    {"memory.write", "( coalesced      write)", 1, false},
    {"compute.fp16", "| FP16 ", 1e3, false},
    {"compute.fp32", "| FP32 ", 1e3, false},
    {"compute.fp64", "| FP64 ", 1e3, false},
    {"compute.int8", "| INT8 ", 1e3, false},
    {"compute.int16", "| INT16 ", 1e3, false},
    {"compute.int32", "| INT32 ", 1e3, false},
    {"compute.int64", "| INT64 ", 1e3, false},
};

static double best_under(const char *heading) {
    const char *end = strstr(heading, "\n\n");
    double best = 0;
    for (const char *colon = heading; (colon = strchr(colon + 1, ':')) && (!end || colon < end);)
        best = fmax(best, strtod(colon + 1, NULL));
    return best;
}

/* The first number with a decimal point: type names have digits too. */
static double first_on(const char *line) {
    const char *point = line + strcspn(line, ".\r\n");
    if (*point != '.')
        return 0;
    while (point > line && point[-1] != ' ')
        point--;
    return strtod(point, NULL);
}

double readings_best(const char *output, const char *metric) {
    double best = 0;
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        for (const char *at = output;
             text_equal(PLACES[i].metric, metric) && (at = strstr(at, PLACES[i].words));) {
            at += strlen(PLACES[i].words);
            best = fmax(best, PLACES[i].scale * (PLACES[i].is_heading ? best_under(at) : first_on(at)));
        }
    }
    return best;
}
