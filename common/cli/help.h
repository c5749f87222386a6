/* A program's tables as help, as a man page and as a page of the manual, so that none of them can fall
 * behind. */
#pragma once

#include <stdio.h>

#include "common/cli/cli.h"

void help_program(const Program *program, FILE *stream);

/* These print to standard output. */
void help_command(const Program *program, const Command *command);
void help_man_page(const Program *program);
void help_markdown(const Program *program);
