/* Runs another program, in a child process that does nothing else. Whatever the program starts stays a
 * descendant of the keeper, even if it leaves its session, and so can be found and ended. */
#pragma once

#include "common/base.h"

#define KEEPER_MOST_OUTPUT_BYTES (16 * MIB)
/* After its program has ended or must end, a keeper takes no longer than this. */
#define KEEPER_CLOSING_S 5.0

typedef struct {
    enum {
        KEPT_TO_THE_END,
        KEPT_NO_FOLDER,
        KEPT_NOT_STARTED,
        KEPT_TOO_LONG,
        KEPT_FLOODED,
        KEPT_DISMISSED, /* the parent has sent something, or is gone */
    } end;
    int problem;           /* the errno of a start that failed */
    int exit_code, signal; /* `signal` is 0 unless one ended it */
    size_t left;           /* processes that outlived it, and were ended */
    size_t stuck;          /* processes that could not be ended */
} Kept;

/* `words` are a folder, any NAME=VALUE, "--", the program and its arguments, and end with NULL. All that the
 * program prints goes to standard output. */
Kept keeper_run(char **words, double timeout_s);
