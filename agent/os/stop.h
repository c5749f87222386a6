/* Lets the daemon end in good order. Other commands die of a signal at once, which loses nothing that is
 * spooled. */
#pragma once

#include <stdbool.h>

/* From now on SIGTERM, SIGINT and SIGHUP only ask for a stop. */
void stop_listen(void);
bool stop_is_asked(void);

/* Returns early when a stop is asked for. */
void stop_sleep(double seconds);
