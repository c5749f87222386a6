#include "agent/worker/opencl/ptx.h"

#include <string.h>

#include "common/text.h"

#define COVER "//sm_90a "
#define TARGET ".target sm_90"

/* "" if the driver gives none. */
static char *binary_of(cl_program program) {
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    char *binary = allocated(calloc(size + 1, 1));
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (char *[]){binary}, NULL);
    return binary;
}

bool ptx_retarget(const Rig *rig, cl_program *program, Error *error) {
    AUTO_FREE char *ptx = binary_of(*program);
    const char *target = strstr(ptx, TARGET);
    clReleaseProgram(*program);
    if (!target || !strstr(ptx, COVER))
        return fail_as(error, ERROR_BUILD, "the driver's binary is no PTX for sm_90");
    for (char *cover = ptx; (cover = strstr(cover, COVER));)
        memset(cover, ' ', strlen(COVER));
    const char *rest = target + strlen(TARGET);
    AUTO_FREE char *edited =
        text_format("%.*s" TARGET "a%s", (int)(target - ptx), ptx, rest + (*rest == 'a'));
    const size_t size = strlen(edited) + 1;
    cl_int code = CL_SUCCESS;
    *program = clCreateProgramWithBinary(rig->context, 1, &rig->device->id, &size,
                                         (const unsigned char **)&edited, NULL, &code);
    return code == CL_SUCCESS || fail_as(error, ERROR_BUILD, "the driver refuses PTX for sm_90a (%d)", code);
}
