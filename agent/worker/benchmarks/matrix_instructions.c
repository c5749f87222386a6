#include "agent/worker/benchmarks/matrix_instructions.h"

#include <fnmatch.h>

#include "common/text.h"

#define FROM_AMPERE "sm_8? sm_9? sm_1??"
#define FROM_ADA "sm_89 sm_9? sm_1??"
/* Other cards take the same instructions for doubles, and run them on their vector units. */
#define WITH_FP64_UNITS "sm_80 sm_90 sm_100"
#define CDNA_3_AND_4 "gfx94? gfx950"

#define WGMMA(format, depth, types, form)                                                                    \
    {                                                                                                        \
        "sm_90", format, FAMILY_WGMMA, "wgmma.mma_async.sync.aligned.m64n256k" #depth types, 64, 256, depth, \
            128, "uint4", "ulong", "uint128", form                                                           \
    }
#define MMA(architectures, format, rows, depth, types, ...)                                                  \
    {                                                                                                        \
        architectures, format, FAMILY_MMA, "mma.sync.aligned.m" #rows "n8k" #depth ".row.col" types, rows,   \
            8, depth, 32, __VA_ARGS__                                                                        \
    }
#define MFMA(architectures, format, name, side, depth, operand, sums)                                        \
    { architectures, format, FAMILY_MFMA, "mfma_" name, side, side, depth, 64, operand, operand, sums, 0 }
#define WMMA(architectures, format, name, operand, sums)                                                     \
    {                                                                                                        \
        architectures, format, FAMILY_WMMA, "wmma_" name, 16, 16, 16, 32, operand, operand, sums,            \
            (format) == FORMAT_INT8                                                                          \
    }
#define DPAS(lanes, format, types, depth, ...)                                                               \
    {                                                                                                        \
        "xmx" #lanes, format, FAMILY_DPAS, "intel_sub_group_" types "_matrix_mad_k" #depth, 8, lanes, depth, \
            lanes, __VA_ARGS__, 0                                                                            \
    }

const Instruction MATRIX_INSTRUCTIONS[] = {
    WGMMA(FORMAT_FP16, 16, ".f32.f16.f16", 3),
    WGMMA(FORMAT_BF16, 16, ".f32.bf16.bf16", 3),
    WGMMA(FORMAT_TF32, 8, ".f32.tf32.tf32", 2),
    WGMMA(FORMAT_FP8, 32, ".f32.e4m3.e4m3", 2),
    WGMMA(FORMAT_INT8, 32, ".s32.s8.s8", 0),

    MMA(FROM_AMPERE, FORMAT_FP16, 16, 16, ".f32.f16.f16.f32", "uint4", "uint2", "uint4", 424),
    MMA(FROM_AMPERE, FORMAT_BF16, 16, 16, ".f32.bf16.bf16.f32", "uint4", "uint2", "uint4", 424),
    MMA(FROM_AMPERE, FORMAT_TF32, 16, 8, ".f32.tf32.tf32.f32", "uint4", "uint2", "uint4", 424),
    MMA(FROM_ADA, FORMAT_FP8, 16, 32, ".f32.e4m3.e4m3.f32", "uint4", "uint2", "uint4", 424),
    MMA(FROM_AMPERE, FORMAT_INT8, 16, 32, ".s32.s8.s8.s32", "uint4", "uint2", "uint4", 424),
    MMA("sm_90 sm_100", FORMAT_FP64, 16, 16, ".f64.f64.f64.f64", "double8", "double4", "double4", 844),
    MMA(WITH_FP64_UNITS, FORMAT_FP64, 8, 4, ".f64.f64.f64.f64", "double", "double", "double2", 112),
    MMA("sm_75", FORMAT_FP16, 16, 8, ".f32.f16.f16.f32", "uint2", "uint", "uint4", 214),
    MMA("sm_75", FORMAT_INT8, 8, 16, ".s32.s8.s8.s32", "uint", "uint", "uint2", 112),
    /* A warp makes four such products at once. */
    {"sm_70 sm_72", FORMAT_FP16, FAMILY_MMA, "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32", 4 * 8, 8, 4,
     32, "uint2", "uint2", "uint8", 228},

    MFMA("gfx908 gfx90a " CDNA_3_AND_4, FORMAT_FP16, "f32_32x32x8f16", 32, 8, "half4", "float16"),
    MFMA("gfx90a " CDNA_3_AND_4, FORMAT_BF16, "f32_32x32x8bf16_1k", 32, 8, "short4", "float16"),
    MFMA("gfx908", FORMAT_BF16, "f32_32x32x4bf16", 32, 4, "short2", "float16"),
    MFMA("gfx94?", FORMAT_TF32, "f32_32x32x4_xf32", 32, 4, "float2", "float16"),
    MFMA("gfx90a " CDNA_3_AND_4, FORMAT_FP64, "f64_16x16x4f64", 16, 4, "double", "double4"),
    MFMA("gfx94?", FORMAT_FP8_FNUZ, "f32_32x32x16_fp8_fp8", 32, 16, "long", "float16"),
    MFMA("gfx950", FORMAT_FP8, "f32_32x32x16_fp8_fp8", 32, 16, "long", "float16"),
    MFMA(CDNA_3_AND_4, FORMAT_INT8, "i32_32x32x16_i8", 32, 16, "long", "int16"),
    MFMA("gfx908 gfx90a", FORMAT_INT8, "i32_32x32x8i8", 32, 8, "int", "int16"),

    WMMA("gfx11??", FORMAT_FP16, "f32_16x16x16_f16_w32", "half16", "float8"),
    WMMA("gfx11??", FORMAT_BF16, "f32_16x16x16_bf16_w32", "short16", "float8"),
    WMMA("gfx11??", FORMAT_INT8, "i32_16x16x16_iu8_w32", "int4", "int8"),
    WMMA("gfx120?", FORMAT_FP16, "f32_16x16x16_f16_w32_gfx12", "half8", "float8"),
    WMMA("gfx120?", FORMAT_BF16, "f32_16x16x16_bf16_w32_gfx12", "short8", "float8"),
    WMMA("gfx120?", FORMAT_FP8, "f32_16x16x16_fp8_fp8_w32_gfx12", "int2", "float8"),
    WMMA("gfx120?", FORMAT_INT8, "i32_16x16x16_iu8_w32_gfx12", "int2", "int8"),

    DPAS(8, FORMAT_FP16, "f16_f16", 16, "int8", "int8", "float8"),
    DPAS(8, FORMAT_BF16, "bf16_bf16", 16, "int8", "int8", "float8"),
    DPAS(8, FORMAT_INT8, "i8_i8", 32, "int8", "int8", "int8"),
    DPAS(16, FORMAT_FP16, "f16_f16", 16, "short8", "int8", "float8"),
    DPAS(16, FORMAT_BF16, "bf16_bf16", 16, "short8", "int8", "float8"),
    DPAS(16, FORMAT_INT8, "i8_i8", 32, "short8", "int8", "int8"),
    {0},
};

bool instruction_fits(const Instruction *instruction, const char *architecture, Format format) {
    AUTO(Texts) patterns = {0};
    bool fits = false;
    texts_add_items(&patterns, instruction->architectures);
    for (size_t i = 0; i < patterns.count; i++)
        fits |= fnmatch(patterns.items[i], architecture, 0) == 0;
    return fits && (instruction->format == FORMAT_FP8_FNUZ ? FORMAT_FP8 : instruction->format) == format;
}

bool instruction_is_proven(const Instruction *instruction) {
    return instruction->family == FAMILY_WGMMA || instruction->family == FAMILY_MMA;
}

char *instruction_options(const Instruction *instruction) {
    return text_format(
        "-DFAMILY=%d -DNAME=%s -DLANES=%u -DA_PART=%s -DB_PART=%s -DSUMS=%s -DFORM=%d -DREGISTER=%c",
        instruction->family, instruction->name, instruction->lanes, instruction->a, instruction->b,
        instruction->sums, instruction->form, instruction->format == FORMAT_FP64 ? 'd' : 'r');
}
