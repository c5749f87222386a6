/* A program as a table of commands: picks one, gathers its settings, prints help, reports its error. */
#pragma once

#include "common/cli/settings.h"

enum {
    EXIT_USAGE = 2, /* after EXIT_SUCCESS and EXIT_FAILURE: a wrong flag or setting */
};

/* Rows that every program's option table holds and every command takes. */
#define CLI_COMMON_OPTIONS                                                                                   \
    {"config", "FILE", "Read settings from this INI file.", OPTION_ONCE}, {                                  \
        "verbose", NULL, "Log every step, and print every note.", OPTION_ONCE                                \
    }

typedef struct {
    const char *name; /* one word or two; NULL ends a table */
    const char *summary;
    const char *example; /* the arguments after the name */
    const char *options[48];
    bool (*run)(const Settings *settings, Error *error);
    const char *operands; /* NULL for none, "ID" for one, "[ID]" for at most one, "FILE..." for one or more */
    /* In place of `run`, for a command with exit codes of its own. `misuse` is NULL unless the settings are
     * wrong. */
    int (*run_for_code)(const Settings *settings, const Error *misuse);
} Command;

typedef struct {
    const char *name; /* "agent" or "server" */
    const char *summary;
    const Option *options;
    const Command *commands;
} Program;

bool cli_takes(const Command *command, const Option *option);

/* Ends a command: reports its error, which is NULL if it has none, and gives the exit code. */
int cli_finish(const Error *error);

/* Returns the exit code. */
int cli_main(const Program *program, int argc, char **argv);
