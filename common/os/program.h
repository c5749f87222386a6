/* This process, as the system started it. */
#pragma once

/* Its NAME=VALUE entries, which end with NULL. */
char **program_environment(void);

/* From now on a closed pipe or socket, or a limit on a file's size, is an error to report and no way to die.
 */
void program_survive_failed_writes(void);
