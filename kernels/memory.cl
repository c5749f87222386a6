/* Global memory bandwidth. The tuner sets:
 *   WIDTH    32-bit words in a vector
 *   ITEMS    vectors that one work-item handles
 *   PATTERN  where those vectors lie
 *   STORE    whether stores go through the caches
 * The words are integers, so that all 32 bits are random and every device must give the same answer. */

#if WIDTH == 1
typedef uint vector;
#else
typedef JOIN(uint, WIDTH) vector;
#endif

#if PATTERN == 0 /* interleaved: at each step a group covers one stretch */
#define AT(k) ((get_group_id(0) * ITEMS + (k)) * get_local_size(0) + get_local_id(0))
#elif PATTERN == 1 /* blocked: a work-item has a stretch to itself */
#define AT(k) (get_global_id(0) * ITEMS + (k))
#else /* strided: ITEMS streams far apart, which keeps more of a CPU's prefetchers busy */
#define AT(k) (get_global_id(0) + (k)*get_global_size(0))
#endif

#if STORE == 0
#define PUT(place, value) (*(place) = (value))
#else /* streaming: no read of the line before it is overwritten. Only Clang-based compilers build it. */
#define PUT(place, value) __builtin_nontemporal_store(value, place)
#endif

/* Where buffers lie relative to each other in the memory's banks moves triad by up to 0.3%, and differs
 * from one allocation to the next. So each sample reads its inputs turned round by another `shift`, in
 * words. The number of vectors is a power of two. */
#define SHIFTED(k, shift) (((uint)AT(k) + (shift) / WIDTH) & ((uint)get_global_size(0) * ITEMS - 1))

#define ARGUMENTS                                                                                            \
    global vector *restrict out, global const vector *restrict in, global const vector *restrict other,      \
        global uint *restrict tally, uint scalar, uint shift, uint other_shift, uint audit

enum {
    WITNESS,
    AUDIT_SUM
};

/* Proof that a launch ran to its last group. */
#define COUNT_LAUNCH()                                                                                       \
    if (get_group_id(0) == get_num_groups(0) - 1 && get_local_id(0) == 0)                                    \
    tally[WITNESS]++

/* Writing every sum out would be traffic of its own. So only the few work-items whose sum is at most
 * `scalar` report it: no load can be dropped, and each launch leaves the same trace. In an audit, which
 * is not timed, all of them report. */
kernel void memory_read(ARGUMENTS) {
    vector sums = 0;
    for (int k = 0; k < ITEMS; k++)
        sums += in[AT(k)];
    uint sum = JOIN(SUM_, WIDTH)(sums);
    if (sum <= scalar)
        atomic_add(tally + WITNESS, sum);
    if (audit)
        atomic_add(TALLY(tally, AUDIT_SUM), sum);
}

kernel void memory_write(ARGUMENTS) {
    for (int k = 0; k < ITEMS; k++) {
        vector index = (uint)AT(k) * WIDTH + JOIN(LANES_, WIDTH);
        PUT(out + AT(k), RANDOM_WORDS(index, scalar));
    }
    COUNT_LAUNCH();
}

kernel void memory_copy(ARGUMENTS) {
    for (int k = 0; k < ITEMS; k++)
        PUT(out + AT(k), in[SHIFTED(k, shift)]);
    COUNT_LAUNCH();
}

kernel void memory_triad(ARGUMENTS) {
    for (int k = 0; k < ITEMS; k++)
        PUT(out + AT(k), in[SHIFTED(k, shift)] + scalar * other[SHIFTED(k, other_shift)]);
    COUNT_LAUNCH();
}
