/* The fill that anyone would write: a float4 for each work-item, and nothing tuned. The bits follow from
 * the address and the chunk's seed, so two addresses that reach one cell show. `flip` is 0 or all ones. */
kernel void chunk_fill(global float4 *chunk, uint seed, uint flip) {
    size_t i = get_global_id(0);
    uint4 index = (uint)i * 4 + LANES_4;
    chunk[i] = as_float4(RANDOM_WORDS(index, seed) ^ flip);
}
