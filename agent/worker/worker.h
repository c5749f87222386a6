/* The process that calls OpenCL. The supervisor starts it as
 *
 *     clfleet-agent worker REQUEST [TUNING_FOLDER]
 *
 * with one driver visible. REQUEST is JSON: {} lists the devices, and one with a "device" and "jobs"
 * measures it. Each answer (see child.h) is one of:
 *
 *     {"device": {...}}   {"stage": "..."}   {"results": [...]}   {"log": "...", "level": N}   {"done": true}
 *
 * Results come in the order of "jobs". Both ends are one binary, so none of this is a contract. */
#pragma once

#define WORKER_COMMAND "worker"

/* Takes the arguments after WORKER_COMMAND and returns the exit code. */
int worker_main(char **arguments);
