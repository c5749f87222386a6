/* Faults that strike a single launch, when a test says so. It puts "flip WORD BIT" or "hang" into the file
 * FAKE_DRIVER_ONCE. The launch that takes it adds a line on the flip to that name with ".done": the kernel,
 * the work-item or the address, and the word before and after. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/fake_driver/fake_driver.h"

#define VECTOR_BYTES 16

/* The first arguments that were set last, where they are as wide as a buffer. */
static union {
    cl_mem buffer;
    cl_ulong number;
} arguments[3];

void once_note_argument(cl_uint index, size_t size, const void *value) {
    if (value && index < 3 && size == sizeof *arguments)
        memcpy(&arguments[index], value, size);
}

static bool take_order(char order[static 64]) {
    const char *path = getenv("FAKE_DRIVER_ONCE");
    FILE *file = path ? fopen(path, "re") : NULL;
    bool is_taken = file && fgets(order, 64, file) && unlink(path) == 0;
    if (file)
        fclose(file);
    return is_taken;
}

/* A burn's two kernels for memory number their data's first vector. The others write a word a work-item. */
void once_strike(cl_command_queue queue, const char *kernel, size_t items, bool has_run) {
    bool checks = strcmp(kernel, "burn_check") == 0, rewrites = strcmp(kernel, "burn_rewrite") == 0;
    char order[64], log_path[1024], *bit = NULL;
    if (has_run == checks || !take_order(order))
        return;
    if (strncmp(order, "hang", 4) == 0)
        hang();
    cl_mem buffer = arguments[checks].buffer;
    size_t size = items * sizeof(cl_uint);
    if (checks || rewrites)
        real.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    size_t offset = strtoull(order + strlen("flip"), &bit, 10) * sizeof(cl_uint) % size;
    cl_uint before = 0;
    real.clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, sizeof before, &before, 0, NULL, NULL);
    cl_uint after = before ^ 1U << strtoul(bit, NULL, 10);
    real.clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, sizeof after, &after, 0, NULL, NULL);
    snprintf(log_path, sizeof log_path, "%s.done", getenv("FAKE_DRIVER_ONCE"));
    FILE *log = fopen(log_path, "ae");
    if (!log)
        abort();
    fprintf(log, "%s %zu %u %u\n", kernel,
            checks || rewrites ? arguments[2].number * VECTOR_BYTES + offset : offset / sizeof(cl_uint),
            before, after);
    fclose(log);
}
