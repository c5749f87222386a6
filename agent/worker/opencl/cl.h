/* The OpenCL 1.2 API, with its error codes as Errors. For the worker process only. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "common/error.h"

/* True for CL_SUCCESS. Otherwise names `call` and the code; a lack of memory is ERROR_UNAVAILABLE. */
bool cl_ok(cl_int code, const char *call, Error *error);
