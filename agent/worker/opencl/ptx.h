/* Reaches the instructions that only Hopper has. NVIDIA's OpenCL compiler aims at plain sm_90, which refuses
 * them, so a kernel hides each behind "//sm_90a ". A program's binary is PTX text, in which those lines can
 * be uncovered and the target renamed. NVIDIA does not document that, so a caller must have a fallback. */
#pragma once

#include "agent/worker/opencl/rig.h"

/* Releases a built program, and puts one in its place that has yet to be built. ERROR_BUILD if the binary is
 * not as described. */
bool ptx_retarget(const Rig *rig, cl_program *program, Error *error);
