/* One launch of a job too large for any single one. Its place in the job comes as an argument of 64 bits,
 * because many devices count work-items, and offsets, in 32. One work-item in 4,096 leaves a mark. */
kernel void piece(global uint *tally, ulong first) {
    ulong item = first + get_global_id(0);
    if (item % 4096 == 4095)
        atomic_add(TALLY(tally, TALLY_AUDIT_SUM), RANDOM_WORDS((uint)(item / 4096), 1u));
}
