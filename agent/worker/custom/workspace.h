/* The buffers of a custom benchmark: what they start with, and what the outputs should become. */
#pragma once

#include "agent/shared/manifest/manifest.h"
#include "agent/worker/opencl/launch.h"

/* By argument. The rig owns the memory. */
typedef struct {
    Rig *rig;
    const Manifest *manifest;
    cl_mem buffers[MANIFEST_MOST_ARGUMENTS];
    char *initial[MANIFEST_MOST_ARGUMENTS], *expected[MANIFEST_MOST_ARGUMENTS];
    char *found; /* room for the largest buffer */
} Workspace;

/* Inputs are random, but the same on every host, since a kernel's speed may depend on them. */
bool workspace_create(Rig *rig, const Manifest *manifest, Workspace *workspace, Error *error);
bool workspace_reset(const Workspace *workspace, Error *error);

/* Takes the outputs as they are now for the right ones. Fails if nothing was written. */
bool workspace_remember(const Workspace *workspace, Error *error);
bool workspace_compare(const Workspace *workspace, Error *error);
