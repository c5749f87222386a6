/* Put before every kernel file. */

/* Word `index` of the random stream `seed`, for a uint or a vector of them. Memory that compresses reads
 * zeros and ramps faster than its bus could carry them, so all data comes from here. The mix is a
 * bijection, and cheap enough that making data does not limit the writing of it.
 * random_word() in agent/harness/random_data.c is the host's copy. */
#define RANDOM_WORDS(index, seed) XOR_SHIFT(XOR_SHIFT((index)*0x9e3779b1u + (seed), 13) * 0xc2b2ae35u, 15)
#define XOR_SHIFT(x, bits) ((x) ^ ((x) >> (bits)))

/* LANES_n numbers the lanes of a uintn, and SUM_n adds them up. */
#define LANES_1 0u
#define LANES_2 (uint2)(0, 1)
#define LANES_4 (uint4)(0, 1, 2, 3)
#define LANES_8 (uint8)(0, 1, 2, 3, 4, 5, 6, 7)
#define LANES_16 (uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define SUM_1(v) (v)
#define SUM_2(v) ((v).x + (v).y)
#define SUM_4(v) SUM_2((v).lo + (v).hi)
#define SUM_8(v) SUM_4((v).lo + (v).hi)
#define SUM_16(v) SUM_8((v).lo + (v).hi)

#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b

/* A tally is TALLY_SLOTS sets of TALLY_COUNTERS counters, which the host adds up. A set fills a cache
 * line and groups use different ones, so that their atomics do not queue. */
#define TALLY_SLOTS 256
#define TALLY_COUNTERS 16
#define TALLY(tally, counter) ((tally) + get_group_id(0) % TALLY_SLOTS * TALLY_COUNTERS + (counter))
