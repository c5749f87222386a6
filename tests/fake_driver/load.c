/* The entry points that an ICD loader looks for. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "tests/fake_driver/fake_driver.h"

cl_icd_dispatch real;

bool acting(const char *fault) {
    const char *chosen = getenv("FAKE_DRIVER_FAULT");
    for (size_t length = strlen(fault); chosen; chosen = strchr(chosen, ',') ? strchr(chosen, ',') + 1 : NULL)
        if (strcspn(chosen, ",") == length && strncmp(chosen, fault, length) == 0)
            return true;
    return false;
}

_Noreturn void hang(void) {
    signal(SIGTERM, SIG_IGN);
    fprintf(stderr, "hanging as process %d\n", getpid());
    for (;;)
        pause();
}

/* A process in a kernel driver's grip never ends. The nearest that a test can come is a tracer that does not
 * let go: its tracee's death is not reported to the parent. */
_Noreturn void hang_unkillably(void) {
    pid_t worker = getpid(), agent = getppid();
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (fork() != 0)
        hang();
    setsid();
    if (ptrace(PTRACE_SEIZE, worker, NULL, NULL) != 0) {
        perror("ptrace is not allowed");
        kill(worker, SIGKILL);
        _exit(1);
    }
    closefrom(0);
    while (kill(agent, 0) == 0)
        usleep(100000);
    _exit(0);
}

static cl_platform_id load_real_platform(void) {
    void *library = dlopen(getenv("FAKE_DRIVER_REAL"), RTLD_NOW);
    void *(*find)(const char *) = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
    clIcdGetPlatformIDsKHR_fn list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform = NULL;
    if (!list || list(1, &platform, NULL) != CL_SUCCESS)
        abort();
    /* Every OpenCL object starts with a pointer to its driver's table. */
    cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
    size_t into_page = (size_t)table % (size_t)getpagesize();
    if (mprotect((char *)table - into_page, into_page + sizeof *table, PROT_READ | PROT_WRITE) != 0)
        abort();
    real = *table;
    replace_queries(table);
    replace_commands(table);
    replace_sources(table);
    return platform;
}

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms) {
    static cl_platform_id platform;
    if (acting("crash-on-load"))
        raise(SIGKILL);
    if (acting("hang-on-load"))
        hang();
    if (!platform)
        platform = load_real_platform();
    if (platforms && num_entries > 0)
        platforms[0] = platform;
    if (num_platforms)
        *num_platforms = 1;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name, size_t param_value_size,
                         void *param_value, size_t *param_value_size_ret) {
    return real.clGetPlatformInfo(platform, param_name, param_value_size, param_value, param_value_size_ret);
}

void *clGetExtensionFunctionAddress(const char *func_name) {
    if (strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0)
        return clIcdGetPlatformIDsKHR;
    return strcmp(func_name, "clGetPlatformInfo") == 0 ? clGetPlatformInfo : NULL;
}
