/* One sitting: the agent and other programs, in turn, on the first GPU, else the first device. */
#pragma once

#include <sys/types.h>

#include "common/error.h"
#include "common/text.h"

typedef struct {
    char *agent, *state_folder;
    char *yardstick, *matrix_yardstick, *fake_driver, *earlier_agent; /* each is "" if there is none */
    json_t *device;                                                   /* as the agent lists it */
    bool is_gpu;
    size_t missed;  /* targets */
    char pocl[256]; /* its library; "" if there is none */
} Sitting;

/* Hides the other drivers from every program that is started afterwards, and gives this one an empty cache.
 */
bool sitting_choose_device(Sitting *sitting, Error *error);

/* Fails unless the program exits 0. The caller frees `output` either way. */
bool sitting_capture(char **command, Buffer *output, Error *error);

/* Leaves a program running, with its output in a file. Gives 0 if it cannot be started. */
pid_t sitting_start(char **command, const char *output_path);

/* Sends it the signal, unless that is 0, and waits for its end. */
void sitting_end(pid_t pid, int signal);

/* Runs the agent with further `arguments`, which end with NULL. The caller owns the run document. */
json_t *sitting_run_agent(const Sitting *sitting, char **arguments, Error *error);

/* NULL if the run has none. */
const json_t *sitting_result(const json_t *run, const char *metric);

/* A field of a metric's result; 0 if there is none. */
double sitting_number(const json_t *run, const char *metric, const char *field);

/* "met" or "MISSED", which is counted. */
const char *sitting_judge(Sitting *sitting, bool is_met);

/* The parts. Each prints a table. */
bool bench_yardstick(Sitting *sitting, Error *error);
bool bench_matrix(Sitting *sitting, Error *error);
bool bench_tunings(Sitting *sitting, Error *error);
bool bench_earlier(Sitting *sitting, Error *error);
bool bench_peers(Sitting *sitting, char **peers, Error *error);
bool bench_health(Sitting *sitting, Error *error);
bool bench_burn(Sitting *sitting, Error *error);
bool bench_flips(Sitting *sitting, Error *error);
bool bench_check(Sitting *sitting, Error *error);
bool bench_crowd(Sitting *sitting, Error *error);
