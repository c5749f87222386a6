#include "agent/os/load.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/os/sysfs.h"
#include "common/os/clock.h"

/* Columns of a CPU's line: user, nice, system, idle, iowait, irq, softirq, steal. */
static const bool IS_BUSY[] = {true, true, true, false, false, true, true, true};
/* In /proc/PID/stat, the fields between the name and the four CPU times. */
#define FIELDS_BEFORE_TIMES 11

static double tick_s(void) {
    return 1 / (double)sysconf(_SC_CLK_TCK);
}

static double time_of_process(pid_t pid) {
    AUTO_FREE char *path = text_format("/proc/%d/stat", pid), *text = sysfs_read(path, NULL);
    char *field = text ? strrchr(text, ')') : NULL;
    double ticks = 0;
    for (int i = 0; field && i <= FIELDS_BEFORE_TIMES; i++)
        field = strchr(field + 1, ' ');
    for (int i = 0; field && i < 4; i++)
        ticks += strtod(field, &field);
    return ticks * tick_s();
}

Load load_read(const char *root, const int *children, size_t count) {
    Load load = {.own_s = time_of_process(getpid())};
    for (size_t i = 0; i < count; i++)
        load.own_s += time_of_process(children[i]);
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    AUTO_FREE char *text = sysfs_read(root, "proc/stat");
    for (char *line = text; line && (line = strstr(line, "\ncpu"));) {
        unsigned long cpu = strtoul(line + strlen("\ncpu"), &line, 10);
        if (cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, &allowed))
            continue;
        load.cpus++;
        for (size_t column = 0; column < COUNT_OF(IS_BUSY); column++)
            load.busy_s += strtod(line, &line) * tick_s() * IS_BUSY[column];
    }
    load.busy_s = load.cpus ? load.busy_s : NAN;
    load.at_s = clock_seconds();
    return load;
}

double load_of_others(const Load *from, const Load *to) {
    return ((to->busy_s - from->busy_s) - (to->own_s - from->own_s)) / (to->at_s - from->at_s);
}
