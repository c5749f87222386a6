/* The instructions that run on matrix units, and which devices have them. */
#pragma once

#include "agent/worker/verification/products.h"

/* The one on which these kernels have run. */
#define PROVEN_ARCHITECTURE "sm_90"

/* As in kernels/matrix.cl. */
typedef enum {
    FAMILY_WGMMA = 1,
    FAMILY_MMA,
    FAMILY_MFMA,
    FAMILY_WMMA,
    FAMILY_DPAS,
} Family;

typedef struct {
    const char *architectures; /* patterns, with blanks between them; see Device */
    Format format;
    Family family;
    const char *name;
    unsigned rows, columns, depth, lanes;
    const char *a, *b, *sums; /* a work-item's parts, as types of OpenCL C */
    int form;                 /* tells apart the ways to call a family */
} Instruction;

/* Ends with one that has no name. Of those for one device and format, the faster comes first. */
extern const Instruction MATRIX_INSTRUCTIONS[];

bool instruction_fits(const Instruction *instruction, const char *architecture, Format format);

/* Whether this kernel has ever given a right answer on real hardware, if not on every model. */
bool instruction_is_proven(const Instruction *instruction);

/* For kernels/matrix.cl. The caller frees them. */
char *instruction_options(const Instruction *instruction);
