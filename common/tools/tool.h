/* Another tool, as a manifest describes it: how the agent runs it, and how its output is read, there and in
 * an import. docs/manifests.md has the format. */
#pragma once

#include "common/area.h"
#include "common/list.h"
#include "common/tools/pattern.h"

typedef enum {
    RULE_CONTEXT,
    RULE_METRIC,
    RULE_PASS,
    RULE_FAIL,
    RULE_WRONG,
} RuleKind;

typedef enum {
    TAKE_ONLY,
    TAKE_LAST,
    TAKE_MEDIAN,
} Take;

/* One section after [command]. */
typedef struct {
    RuleKind kind;
    int line;
    Pattern *pattern;
    const char *name, *unit, *device; /* with {names} in them; without a device it is about all */
    const char *better;               /* NULL to go by the unit */
    Area area;
    Take take;
    bool is_optional;
} Rule;

typedef struct {
    const char *path, *name, *description;
    const char *prefix, *passed; /* of its metrics' names, and the metric that says whether it worked */
    const char *program;         /* NULL if its output is only imported */
    const char *folder, *devices;
    Texts arguments, environment; /* with {names} in them */
    bool is_for_host;
    long long least_devices; /* with fewer it is not run */
    double timeout_s;        /* 0 if it is not given */
    Pattern *recognise;      /* may be NULL */
    LIST_OF(Rule) rules;
    Texts owned;
} Tool;

/* Whether the text of a manifest has a [command]. */
bool tool_is_described(const char *text);

/* NULL on a mistake, which the error places by file and line. `text` is as file_read_text gives it. */
Tool *tool_parse(const char *path, const char *text, Error *error);
void tool_free(Tool *tool);
