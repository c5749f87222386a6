/* The process that calls OpenCL, with one driver visible. It lists that driver's devices, or opens one and
 * runs a benchmark for each order; see agent/shared/events.h. */
#pragma once

/* Returns the exit code. */
int worker_main(void);
