/* A pointer chase: each load gives the address of the next. The lines form one ring, in an order that no
 * prefetcher can guess. agent/worker/benchmarks/latency.c has the host's copy of that order. */

#define LINE_WORDS 32

/* The word that starts the line at `position` in a ring of 2^bits lines. Each step is a bijection. */
uint word_at(uint position, uint bits) {
    uint mask = (1u << bits) - 1, line = position * 0x9e3779b1u & mask;
    line = (line ^ line >> (bits + 1) / 2) * 0xc2b2ae35u & mask;
    return (line ^ line >> (bits + 1) / 2) * LINE_WORDS;
}

kernel void link_ring(global uint *ring, uint bits) {
    uint position = get_global_id(0);
    ring[word_at(position, bits)] = word_at(position + 1, bits);
}

/* Goes on from where the last launch ended, so that no line is seen again before all others have been. */
kernel void chase(global const uint *ring, global uint2 *word_and_position, uint steps) {
    uint2 place = *word_and_position;
    uint word = place.x;
#pragma unroll 8
    for (uint i = 0; i < steps; i++)
        word = ring[word];
    *word_and_position = (uint2)(word, place.y + steps);
}
