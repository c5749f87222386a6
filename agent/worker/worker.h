/* The process that calls OpenCL. The supervisor starts it as
 *
 *     clfleet-agent worker REQUEST [TUNING_FOLDER]
 *
 * with one driver visible. REQUEST is JSON: {} lists the devices, and one with a "device" and "jobs"
 * measures it. The worker answers with a JSON object a line on WORKER_FD, because drivers print to standard
 * output. Each object is one of:
 *
 *     {"device": {...}}   {"stage": "..."}   {"results": [...]}   {"log": "...", "level": N}   {"done": true}
 *
 * Results come in the order of "jobs". Both ends are one binary, so none of this is a contract. */
#pragma once

#define WORKER_COMMAND "worker"
#define WORKER_FD 3

/* Takes the arguments after WORKER_COMMAND and returns the exit code. */
int worker_main(char **arguments);
