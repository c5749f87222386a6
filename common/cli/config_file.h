/* Reads a program's INI file into its settings. */
#pragma once

#include "common/cli/settings.h"

/* Reads the file that the `config` option names, else the program's default file if there is one.
 * `program` is "agent" or "server". One file can serve both: each skips the other's section. */
bool config_file_load(Settings *settings, const char *program, Error *error);

/* That file or folder in the user's configuration, else in the system's, else NULL. The caller frees it. */
char *config_file_find(const char *name, const char *suffix);
