#include "tests/bench/smi.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "common/list.h"
#include "common/os/files.h"
#include "common/stats.h"

bool smi_knows(const Sitting *sitting) {
    return text_starts_with(text_field(sitting->device, "uid"), "GPU-");
}

pid_t smi_start_log(const Sitting *sitting, const char *query) {
    AUTO_FREE char *path = text_format("%s/nvidia-smi.csv", sitting->state_folder),
                   *option = text_format("--query-gpu=%s", query);
    return sitting_start((char *[]){"nvidia-smi", "-i", (char *)text_field(sitting->device, "uid"), option,
                                    "--format=csv,noheader,nounits", "-lms", "100", NULL},
                         path);
}

bool smi_end_log(const Sitting *sitting, pid_t logger, Buffer *log, Error *error) {
    AUTO_FREE char *path = text_format("%s/nvidia-smi.csv", sitting->state_folder);
    sitting_end(logger, SIGINT);
    return (logger || fail(error, "cannot start nvidia-smi")) && file_read(path, GIB, log, error);
}

double smi_quantile(const char *log, size_t column, double quantile) {
    Numbers values = {0};
    for (const char *line = log; strchr(line, '\n'); line = strchr(line, '\n') + 1) {
        const char *cell = line;
        for (size_t i = 0; cell && i < column; i++)
            cell = strchr(cell + 1, ',');
        char *end = NULL;
        double value = cell ? strtod(cell + (column > 0), &end) : 0;
        if (cell && end > cell + (column > 0))
            list_add(&values, value);
    }
    double result = values.count ? stats_quantile(values.items, values.count, quantile) : NAN;
    free(values.items);
    return result;
}

char *smi_find(const char *listing, const char *section, const char *label) {
    AUTO_FREE char *heading = text_format("%s\n", section), *start = text_format("  %s  ", label);
    const char *part = strstr(listing, heading), *line = part ? strstr(part, start) : NULL;
    const char *colon = line ? strstr(line, ": ") : NULL;
    return colon ? text_format("%.*s", (int)strcspn(colon + 2, "\n"), colon + 2) : text_copy("N/A");
}
