/* Adds a buffer up to one word, which grows by that sum in every launch. */

typedef VECTOR(uint) vector;

#define LARGEST_GROUP 1024

/* The first tree that anyone writes: a word for each work-item, and at every level ever fewer of them work,
 * scattered over the group. */
kernel void sum_naive(global const uint *in, global uint *tally) {
    local uint sums[LARGEST_GROUP];
    uint id = get_local_id(0);
    sums[id] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    /* PoCL 3.1 gives a wrong sum when the gap itself is the loop's variable. */
    for (uint level = 0; 1u << level < get_local_size(0); level++) {
        uint gap = 1u << level;
        if (id % (2 * gap) == 0)
            sums[id] += sums[id + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0)
        atomic_add(tally + TALLY_AUDIT_SUM, sums[0]);
    COUNT_LAUNCH(tally);
}

/* Each work-item first adds up ITEMS vectors alone, so that joining them is a small part of the work. */
kernel void sum_tuned(global const vector *restrict in, global uint *restrict tally) {
    local uint sums[COMBINE == 0 ? 1 : LARGEST_GROUP];
    uint id = get_local_id(0);
    vector own = 0;
#pragma unroll 16
    for (int k = 0; k < ITEMS; k++)
        own += in[AT(k)];
#if COMBINE == 0 /* local atomics */
    if (id == 0)
        sums[0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(sums, SUM_LANES(own));
    barrier(CLK_LOCAL_MEM_FENCE);
#else /* a tree in which the work-items that still work stay together */
    sums[id] = SUM_LANES(own);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
        if (id < gap)
            sums[id] += sums[id + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#endif
    if (id == 0)
        atomic_add(tally + TALLY_AUDIT_SUM, sums[0]);
    COUNT_LAUNCH(tally);
}
