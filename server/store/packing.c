/* Big-endian: the device in 8 bytes, the time in 4 (seconds, which last until 2106), and six floats. */
#include "server/store/packing.h"

#include <endian.h>
#include <string.h>

typedef union {
    uint32_t bits;
    float number;
} Word;

static uint32_t from_number(double number) {
    return htobe32((Word){.number = (float)number}.bits);
}

static double to_number(uint32_t word) {
    return (Word){.bits = be32toh(word)}.number;
}

void packing_add_place(Buffer *places, Buffer *noises, const Place *place) {
    bool is_error = place_has_failed(place) && place->latest != VALUE_TIMEOUT;
    uint64_t id = htobe64((uint64_t)place->device_id);
    uint32_t noise = from_number(place->shown_noise);
    uint32_t words[] = {htobe32((uint32_t)(place->time / SECOND)),
                        from_number(is_error ? VALUE_FAILED : place->latest),
                        from_number(place->value),
                        from_number(place->reference),
                        from_number(place->distance),
                        from_number(place->error),
                        from_number(place->noise)};
    _Static_assert(sizeof id + sizeof words == PACKED_PLACE_BYTES, "a place has a fixed size");
    buffer_append(places, &id, sizeof id);
    buffer_append(places, words, sizeof words);
    buffer_append(noises, &noise, sizeof noise);
}

int64_t packing_device_id(const char *places, size_t index) {
    uint64_t id = 0;
    memcpy(&id, places + index * PACKED_PLACE_BYTES, sizeof id);
    return (int64_t)be64toh(id);
}

Place packing_read_place(const char *places, const char *noises, size_t index) {
    uint32_t words[(PACKED_PLACE_BYTES - sizeof(uint64_t)) / sizeof(uint32_t)], noise = 0;
    memcpy(words, places + index * PACKED_PLACE_BYTES + sizeof(uint64_t), sizeof words);
    memcpy(&noise, noises + index * sizeof noise, sizeof noise);
    return (Place){packing_device_id(places, index),
                   be32toh(words[0]) * SECOND,
                   to_number(words[1]),
                   to_number(words[2]),
                   to_number(words[3]),
                   to_number(words[4]),
                   to_number(words[5]),
                   to_number(words[6]),
                   to_number(noise)};
}
