/* This process, as the system started it. */
#pragma once

/* Its NAME=VALUE entries, which end with NULL. */
char **program_environment(void);

/* From now on a closed pipe or socket, or a limit on a file's size, gives an error instead of a signal. */
void program_survive_failed_writes(void);
