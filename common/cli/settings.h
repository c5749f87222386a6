/* A program's options and the values given for them. Flags beat CLFLEET_* variables, which beat the INI
 * file. An option `state-dir` is `--state-dir`, `CLFLEET_STATE_DIR` and `state-dir = ...`. */
#pragma once

#include "common/error.h"
#include "common/list.h"
#include "common/text.h"

typedef struct {
    const char *name;     /* NULL ends a table */
    const char *argument; /* its placeholder in the help; NULL for a switch */
    const char *help;
    enum {
        OPTION_ONCE,
        OPTION_REPEATS,
        OPTION_FLAG_ONLY, /* about one call: left in a variable or a file, it would quietly change the next */
        OPTION_FLAG_REPEATS,
        OPTION_FILE_OF, /* NAME-file: a file with the secret option NAME, a value to a line */
    } use;
} Option;

static inline bool option_is_flag_only(const Option *option) {
    return option->use == OPTION_FLAG_ONLY || option->use == OPTION_FLAG_REPEATS;
}

typedef enum {
    SOURCE_NONE,
    SOURCE_FILE,
    SOURCE_ENVIRONMENT,
    SOURCE_FLAG,
} Source;

typedef struct {
    const Option *option;
    Source source;
    char *value;
} Setting;

/* Starts as {.options = table}. It owns the values that the getters return. */
typedef struct {
    const Option *options;
    LIST_OF(Setting) given;
    Texts operands; /* the words that are no options */
} Settings;

/* NULL if there is no such option; the error then names the nearest one. */
const Option *settings_find_option(const Settings *settings, const char *name, Error *error);

/* Its CLFLEET_ name. The caller frees it. */
char *settings_variable_of(const Option *option);

/* False unless it is true or false, yes or no, on or off, 1 or 0. */
bool settings_read_switch(const char *value, bool *on);

bool settings_add(Settings *settings, const Option *option, Source source, const char *value, Error *error);
bool settings_add_variable(Settings *settings, const Option *option, Error *error);

/* Reads the file that an OPTION_FILE_OF names, unless a stronger source gives the secret itself. */
bool settings_add_secrets(Settings *settings, const Option *file_option, Error *error);

void settings_free(Settings *settings);
#define auto_Settings settings_free

/* The strongest source that gave the option. Only its values count. */
Source settings_source(const Settings *settings, const char *name);

/* NULL when not given. */
const char *settings_get(const Settings *settings, const char *name);
const char *settings_get_nth(const Settings *settings, const char *name, size_t index);
bool settings_is_on(const Settings *settings, const char *name);

/* Leaves `number` as it is when the option is not given. */
bool settings_get_number(const Settings *settings, const char *name, long long least, long long most,
                         long long *number, Error *error);

/* The bounds are spans themselves, as the error shows them. */
typedef struct {
    const char *least, *most;
    const char *endless; /* a word that gives 0 seconds, such as "never"; may be NULL */
} SpanBounds;

/* Leaves `seconds` as it is when the option is not given. */
bool settings_get_span(const Settings *settings, const char *name, SpanBounds bounds, double *seconds,
                       Error *error);
