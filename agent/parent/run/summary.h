/* What a person should read of a run before its table, on standard output. */
#pragma once

#include "agent/parent/run/run.h"

/* The headline figures, the sensors, and whatever is wrong or in doubt. */
void summary_print(const Run *run);

/* The notes that explain the results, and that the summary leaves out. */
void summary_print_notes(const Run *run);
