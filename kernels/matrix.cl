/* Products on the matrix units, and nothing else. agent/worker/benchmarks/matrix_instructions.c sets:
 *   FAMILY, NAME          how the instruction is called, and which it is
 *   LANES                 the work-items that run it together
 *   A_PART, B_PART, SUMS  the types of one work-item's part of each matrix
 * Nothing here knows where an element lies in a matrix: see agent/worker/verification/products.h. */

#define WGMMA 1
#define MMA 2
#define MFMA 3
#define WMMA 4
#define DPAS 5

/* As in products.h. */
#define OPERAND_BYTES 8192
#define STEPS 34

/* Of the two A and the two B, the ones that meet in a step. Four steps cancel but for a constant. */
#define A_OF(step) ((step) % 2)
#define B_OF(step) (((step) + (step) / 2) % 2)

#define TEXT(name) TEXT_EXPANDED(name)
#define TEXT_EXPANDED(name) #name

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef struct {
    uint s[128];
} uint128;

#define TILE_WORDS (sizeof(SUMS) / sizeof(uint))

typedef union {
    SUMS sums;
    uint words[TILE_WORDS];
} Tile;

#if FAMILY == WGMMA
/* The compiler aims at plain sm_90, which refuses these lines. They pass through it as comments. */
#define HOPPER(line) "//sm_90a " line "\n"

// clang-format off
#define TEN(tens) "%" #tens "0,%" #tens "1,%" #tens "2,%" #tens "3,%" #tens "4,%" #tens "5,%" #tens "6,%" \
    #tens "7,%" #tens "8,%" #tens "9,"
#define SUM_REGISTERS "{" TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) \
    "%120,%121,%122,%123,%124,%125,%126,%127}"
#define STEP(a, b, adds) HOPPER(TEXT(NAME) " " SUM_REGISTERS "," a "," b "," adds FLAGS ";")
#define A0 "{%128,%129,%130,%131}"
#define A1 "{%132,%133,%134,%135}"
#define B0 "%136"
#define B1 "%137"
#define CYCLE STEP(A0, B1, "1") STEP(A1, B0, "1") STEP(A0, B0, "1") STEP(A1, B1, "1")
#define OUT_2(i) "=r"(tile->words[i]), "=r"(tile->words[i + 1])
#define OUT_8(i) OUT_2(i), OUT_2(i + 2), OUT_2(i + 4), OUT_2(i + 6)
#define OUT_32(i) OUT_8(i), OUT_8(i + 8), OUT_8(i + 16), OUT_8(i + 24)

/* Floats take the signs of A and B, and 16-bit ones also whether each is transposed. */
#define FLAGS JOIN(FLAGS_, FORM)
#define FLAGS_0
#define FLAGS_2 ",1,1"
#define FLAGS_3 ",1,1,0"

#define TILES_AT_ONCE 1
static void make_tiles(Tile *tile, const A_PART *a, const B_PART *b, uint zero) {
    asm volatile(HOPPER("wgmma.fence.sync.aligned;")
                 STEP(A0, B0, "0") STEP(A1, B1, "1") CYCLE CYCLE CYCLE CYCLE CYCLE CYCLE CYCLE CYCLE
                 HOPPER("wgmma.commit_group.sync.aligned;") HOPPER("wgmma.wait_group.sync.aligned 0;")
                 : OUT_32(0), OUT_32(32), OUT_32(64), OUT_32(96)
                 : "r"(a[0].x), "r"(a[0].y), "r"(a[0].z), "r"(a[0].w),
                   "r"(a[1].x), "r"(a[1].y), "r"(a[1].z), "r"(a[1].w), "l"(b[0]), "l"(b[1])
                 : "memory");
}
// clang-format on

/* B stays in local memory. This names it there: blocks of 128 bytes, two to a row of blocks. */
static ulong describe(local const uint4 *matrix) {
    return ((ulong)matrix & 0x3ffff) >> 4 | 8ul << 16 | 16ul << 32;
}
#else

/* FORM has a digit for the registers of each of A, B and the sums. IN and IN_OUT are their constraints. */
#if FAMILY == MMA
#define IN TEXT(REGISTER)
#define IN_OUT "+" IN
static SUMS multiply(A_PART a, B_PART b, SUMS d) {
#if FORM == 424
    asm volatile(TEXT(NAME) " {%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
                 : IN_OUT(d.x), IN_OUT(d.y), IN_OUT(d.z), IN_OUT(d.w)
                 : IN(a.x), IN(a.y), IN(a.z), IN(a.w), IN(b.x), IN(b.y));
#elif FORM == 844
    asm volatile(TEXT(NAME) " {%0,%1,%2,%3},{%4,%5,%6,%7,%8,%9,%10,%11},{%12,%13,%14,%15},{%0,%1,%2,%3};"
                 : IN_OUT(d.x), IN_OUT(d.y), IN_OUT(d.z), IN_OUT(d.w)
                 : IN(a.s0), IN(a.s1), IN(a.s2), IN(a.s3), IN(a.s4), IN(a.s5), IN(a.s6), IN(a.s7), IN(b.x),
                   IN(b.y), IN(b.z), IN(b.w));
#elif FORM == 214
    asm volatile(TEXT(NAME) " {%0,%1,%2,%3},{%4,%5},{%6},{%0,%1,%2,%3};"
                 : IN_OUT(d.x), IN_OUT(d.y), IN_OUT(d.z), IN_OUT(d.w)
                 : IN(a.x), IN(a.y), IN(b));
#elif FORM == 112
    asm volatile(TEXT(NAME) " {%0,%1},{%2},{%3},{%0,%1};" : IN_OUT(d.x), IN_OUT(d.y) : IN(a), IN(b));
#elif FORM == 228
    asm volatile(TEXT(NAME) " {%0,%1,%2,%3,%4,%5,%6,%7},{%8,%9},{%10,%11},{%0,%1,%2,%3,%4,%5,%6,%7};"
                 : IN_OUT(d.s0), IN_OUT(d.s1), IN_OUT(d.s2), IN_OUT(d.s3), IN_OUT(d.s4), IN_OUT(d.s5),
                   IN_OUT(d.s6), IN_OUT(d.s7)
                 : IN(a.x), IN(a.y), IN(b.x), IN(b.y));
#endif
    return d;
}
#elif FAMILY == MFMA
#define multiply(a, b, d) JOIN(__builtin_amdgcn_, NAME)(a, b, d, 0, 0, 0)
#elif FAMILY == WMMA && FORM == 1 /* integers, signed and not clamped */
#define multiply(a, b, d) JOIN(__builtin_amdgcn_, NAME)(true, a, true, b, d, false)
#elif FAMILY == WMMA
#define multiply(a, b, d) JOIN(__builtin_amdgcn_, NAME)(a, b, d)
#elif FAMILY == DPAS
#define multiply(a, b, d) NAME(a, b, d)
#endif

/* Neither tile waits for the other, and the two share each A. */
#define TILES_AT_ONCE 2
static void make_tiles(Tile *tiles, const A_PART *a, const B_PART *b, uint zero) {
#pragma unroll
    for (uint i = 0; i < TILE_WORDS; i++)
        tiles[0].words[i] = tiles[1].words[i] = zero;
#pragma unroll
    for (uint step = 0; step < STEPS; step++) {
        tiles[0].sums = multiply(a[A_OF(step)], b[B_OF(step)], tiles[0].sums);
        tiles[1].sums = multiply(a[A_OF(step)], b[1 - B_OF(step)], tiles[1].sums);
    }
}
#endif

/* RDNA 3 wants the same parts in both halves of a wave. */
#ifdef __GFX11__
#define DISTINCT_LANES 16
#else
#define DISTINCT_LANES LANES
#endif
#define OPERAND_VECTORS (OPERAND_BYTES / 16)
#define PART(Type, index) ((global const Type *)(operands + (index)*OPERAND_VECTORS))[lane % DISTINCT_LANES]

/* A round makes two tiles, for which the two B change places, and every bit of both goes into the digest.
 * In an audit, which has one round and is not timed, the first work-items also hand over their tiles. The
 * compiler must not know that `zero` is 0, or it would make each tile only once. */
#if FAMILY == DPAS
__attribute__((intel_reqd_sub_group_size(LANES)))
#endif
kernel void
matrix(global uint *digests, global const uint4 *operands, global uint *audit, uint rounds, uint zero) {
    uint lane = get_local_id(0) % LANES, digest = 0;
    const A_PART a[2] = {PART(A_PART, 0), PART(A_PART, 1)};
#if FAMILY == WGMMA
    local uint4 both[2 * OPERAND_VECTORS] __attribute__((aligned(128)));
#pragma unroll 4
    for (uint i = get_local_id(0); i < 2 * OPERAND_VECTORS; i += get_local_size(0))
        both[i] = operands[2 * OPERAND_VECTORS + i];
    asm volatile(HOPPER("fence.proxy.async;")::: "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    B_PART b[2] = {describe(both), describe(both + OPERAND_VECTORS)};
#else
    const B_PART b[2] = {PART(B_PART, 2), PART(B_PART, 3)};
#endif
#pragma unroll 1
    for (uint made = 0; made < 2 * rounds; made += TILES_AT_ONCE) {
        Tile tiles[TILES_AT_ONCE];
        make_tiles(tiles, a, b, made & zero);
#pragma unroll
        for (uint t = 0; t < TILES_AT_ONCE; t++) {
            uint folded = 0;
#pragma unroll
            for (uint i = 0; i < TILE_WORDS; i++)
                folded = (folded << 1 | folded >> 31) + tiles[t].words[i];
            digest += RANDOM_WORDS(folded, 0);
            if (audit && get_global_id(0) < LANES) {
#pragma unroll
                for (uint i = 0; i < TILE_WORDS; i++)
                    audit[((made + t) * LANES + lane) * TILE_WORDS + i] = tiles[t].words[i];
            }
        }
#if TILES_AT_ONCE == 1
        const B_PART first = b[0];
        b[0] = b[1];
        b[1] = first;
#endif
    }
    digests[get_global_id(0)] += digest;
#ifdef __NV_CL_C_VERSION
    uint unit; /* so that a burn can say where a wrong result was made */
    asm volatile("mov.u32 %0, %%smid;" : "=r"(unit));
    if (get_local_id(0) == 0)
        digests[get_global_size(0) + get_group_id(0)] = unit + 1;
#endif
}
