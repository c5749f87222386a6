/* What a tool's output says, by the rules of its manifest. */
#pragma once

#include "common/tools/tool.h"

#define ALL_DEVICES (-1)
#define OUTPUT_MOST_NAME_BYTES 95

/* A rule that has matched, for a device or for all. */
typedef struct {
    const Rule *rule;
    int device; /* the tool's number for it */
    size_t line;
    char *text; /* that line, of a mark */
    /* Of a metric. */
    char *metric, *unit;
    bool is_lower_better;
    double value;
    Numbers values;
} Match;

/* Starts with its tool. Unless that is for a host, its numbers for devices do not count. */
typedef struct {
    const Tool *tool;
    LIST_OF(Match) matches;
    json_t *variables; /* as they were at the end */
    json_t *models;    /* under the number of each device that a context names; "" if it gives no model */
    Error misread; /* of the first line that matched and cannot be used; its message is "" if there is none */
    char *excerpt; /* its last lines, for messages */
} ToolOutput;

bool output_is_recognised(const Tool *tool, const char *text);

void output_read(ToolOutput *output, const char *text);
void output_free(ToolOutput *output);
#define auto_ToolOutput output_free

static inline bool output_is_about(const Match *match, int device) {
    return match->device == device || match->device == ALL_DEVICES;
}

/* Fails if the tool itself tells of a failure of that device: with ERROR_WRONG for a [wrong]. */
bool output_check_marks(const ToolOutput *output, int device, Error *error);

/* Fails, showing the output, unless it has that device's pass marks and metrics. With ALL_DEVICES, only the
 * rules without a device count. */
bool output_check_whole(const ToolOutput *output, int device, Error *error);
