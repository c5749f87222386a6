/* Connection strings, which may hold a password. No error here quotes one. */
#pragma once

#include "common/error.h"

/* libpq's own complaint would repeat the string, or a piece of a password that it has misread. */
bool conninfo_check(const char *conninfo, Error *error);

/* For a program's command line, which every user can read: the string without its password, which goes to
 * `password` or leaves it NULL. It has passed conninfo_check. The caller frees both. */
char *conninfo_without_password(const char *conninfo, char **password);
