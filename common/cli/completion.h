/* A program's tables as a script that completes its commands and options in a shell. */
#pragma once

#include "common/cli/cli.h"

/* Prints the script for "bash", "zsh" or "fish" to standard output. */
bool completion_print(const Program *program, const char *shell, Error *error);
