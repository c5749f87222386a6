#include "agent/sensors/amd.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agent/os/sysfs.h"

#define KFD "sys/class/kfd/kfd/"

static unsigned long property(const char *properties, const char *line_start) {
    const char *line = strstr(properties, line_start);
    return line ? strtoul(line + strlen(line_start), NULL, 10) : 0;
}

static bool is_at(const char *node, const char *address) {
    char *path = text_format("%s/properties", node), *properties = sysfs_read(path);
    unsigned long location = properties ? property(properties, "\nlocation_id ") : 0;
    char *own = text_format("%04lx:%02lx:%02lx.%lx", properties ? property(properties, "\ndomain ") : 0,
                            location >> 8, location >> 3 & 31, location & 7);
    bool matches = text_equal(own, address);
    free(own);
    free(properties);
    free(path);
    return matches;
}

double kfd_find(const char *root, const char *address) {
    Texts nodes = sysfs_find(root, KFD "topology/nodes/*");
    double id = NAN;
    for (size_t i = 0; i < nodes.count && isnan(id); i++)
        if (is_at(nodes.items[i], address))
            id = sysfs_number(nodes.items[i], "gpu_id");
    texts_free(&nodes);
    return id;
}

size_t kfd_count_users(const char *root, double id) {
    Texts processes = sysfs_find(root, KFD "proc/*");
    size_t users = 0;
    for (size_t i = 0; i < processes.count; i++) {
        Texts queues = sysfs_find(processes.items[i], "queues/*");
        bool uses = false;
        for (size_t q = 0; q < queues.count && !uses; q++)
            uses = sysfs_number(queues.items[q], "gpuid") == id;
        users += uses;
        texts_free(&queues);
    }
    texts_free(&processes);
    return users;
}
