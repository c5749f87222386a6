#include "agent/worker/verification/cycle.h"

#include <stdlib.h>
#include <string.h>

#include "agent/worker/verification/random_data.h"
#include "agent/worker/verification/tally.h"

/* Read back at a time: whole periods, and few enough to stay in a cache. */
#define PIECE_BYTES (64 * sizeof(Cycle))

#define CHECK_ITEMS 65536

void cycle_from_seed(uint32_t seed, Cycle *cycle) {
    for (uint32_t i = 0; i < CYCLE_WORDS; i++)
        cycle->words[i] = random_word(i, seed);
}

uint32_t cycle_sum(const Cycle *cycle, uint64_t words) {
    uint32_t sum = 0;
    for (size_t i = 0; i < CYCLE_WORDS; i++)
        sum += cycle->words[i] * (uint32_t)(words / CYCLE_WORDS + (i < words % CYCLE_WORDS));
    return sum;
}

bool cycle_fill(Rig *rig, cl_mem buffer, size_t size_bytes, uint32_t seed, Error *error) {
    return launch_plain(rig, &HARNESS_SOURCE, "fill_cycle", size_bytes / sizeof(cl_uint4),
                        ARGUMENTS(ARGUMENT(buffer), ARGUMENT(seed)), error);
}

void cycle_fill_host(const Cycle *cycle, void *memory, size_t size_bytes) {
    for (size_t done = 0; done < size_bytes; done += sizeof *cycle)
        memcpy((char *)memory + done, cycle, min_u64(sizeof *cycle, size_bytes - done));
}

/* `words` starts a period, at word `first` of the whole. */
static bool compare(const Cycle *cycle, const uint32_t *words, size_t count, size_t first, Error *error) {
    size_t at = 0;
    while (at < count && memcmp(words + at, cycle, min_u64(CYCLE_WORDS, count - at) * sizeof *words) == 0)
        at += CYCLE_WORDS;
    for (; at < count; at++)
        if (words[at] != cycle->words[at % CYCLE_WORDS])
            return fail_wrong(error, "word %zu is %08x, not %08x", first + at, words[at],
                              cycle->words[at % CYCLE_WORDS]);
    return true;
}

bool cycle_check_host(const Cycle *cycle, const void *memory, size_t size_bytes, Error *error) {
    return compare(cycle, memory, size_bytes / sizeof(uint32_t), 0, error);
}

static bool read_and_compare(Rig *rig, cl_mem buffer, size_t size_bytes, const Cycle *cycle, Error *error) {
    AUTO_FREE uint32_t *piece = allocated(calloc(min_u64(PIECE_BYTES, size_bytes), 1));
    bool ok = true;
    for (size_t done = 0; ok && done < size_bytes; done += PIECE_BYTES) {
        size_t piece_bytes = min_u64(PIECE_BYTES, size_bytes - done);
        ok = rig_read(rig, buffer, done, piece_bytes, piece, error) &&
             compare(cycle, piece, piece_bytes / sizeof *piece, done / sizeof *piece, error);
    }
    return ok;
}

static bool device_vouches(Rig *rig, cl_mem buffer, uint32_t words, const Cycle *cycle, Error *error) {
    size_t mark = rig->held_count;
    cl_mem table = NULL, tally = NULL;
    uint32_t counters[TALLY_COUNTERS];
    bool ok =
        rig_buffer(rig, sizeof *cycle, &table, error) && rig_write(rig, table, sizeof *cycle, cycle, error) &&
        tally_create(rig, &tally, error) &&
        launch_plain(rig, &HARNESS_SOURCE, "check_cycle", CHECK_ITEMS,
                     ARGUMENTS(ARGUMENT(buffer), ARGUMENT(words), ARGUMENT(table), ARGUMENT(tally)), error) &&
        tally_read(rig, tally, counters, error);
    rig_release(rig, mark);
    return ok && counters[WORDS_SEEN] == words && counters[WORDS_WRONG] == 0;
}

bool cycle_check(Rig *rig, cl_mem buffer, size_t size_bytes, const Cycle *cycle, Error *error) {
    bool is_vouched_for =
        size_bytes > PIECE_BYTES && !rig->device->shares_host_memory &&
        device_vouches(rig, buffer, (uint32_t)(size_bytes / sizeof(uint32_t)), cycle, error);
    return read_and_compare(rig, buffer, is_vouched_for ? PIECE_BYTES : size_bytes, cycle, error);
}
