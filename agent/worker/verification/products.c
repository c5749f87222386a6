#include "agent/worker/verification/products.h"

#include <float.h>
#include <math.h>
#include <sodium.h>
#include <string.h>

#include "agent/worker/verification/random_data.h"

/* Elements are whole numbers, of either sign and from `least` to `most` in size, so that a float has a random
 * bit in every place of its fraction. Fewer would draw less power, and flatter the clock. */
typedef struct {
    unsigned bytes, exponent_bits, fraction_bits; /* an integer has no exponent */
    int bias;
    int64_t least, most;
    int64_t total;  /* of an element and its partner */
    double epsilon; /* of a sum; 0 where the sums must be exact */
} Encoding;

/* Hopper and Ada keep only 14 bits of a sum of fp8 products. With elements up to 16, no sum needs more. */
static const Encoding ENCODINGS[] = {
    [FORMAT_FP16] = {2, 5, 10, 15, 1 << 10, (1 << 12) - 1, 514, FLT_EPSILON},
    [FORMAT_BF16] = {2, 8, 7, 127, 1 << 7, (1 << 9) - 1, 66, FLT_EPSILON},
    [FORMAT_TF32] = {4, 8, 10, 127, 1 << 10, (1 << 12) - 1, 514, FLT_EPSILON},
    [FORMAT_FP64] = {8, 11, 52, 1023, 1LL << 52, (1LL << 54) - 1, (1LL << 51) + 2, DBL_EPSILON},
    [FORMAT_FP8] = {1, 4, 3, 7, 8, 15, 1, 0},
    [FORMAT_FP8_FNUZ] = {1, 4, 3, 8, 8, 15, 1, 0},
    [FORMAT_INT8] = {1, 0, 0, 0, 0, 126, 1, 0},
};

/* False if the format cannot hold it exactly, or it is far outside the range. */
static bool encode(const Encoding *encoding, int64_t number, uint8_t *bytes) {
    uint64_t size = (uint64_t)(number < 0 ? -number : number), bits = (uint64_t)number;
    if (encoding->exponent_bits) {
        if (size == 0 || size > (uint64_t)encoding->most + 1)
            return false;
        int exponent = 63 - __builtin_clzll(size);
        uint64_t fraction = size << (63 - exponent) << 1;
        if (fraction << encoding->fraction_bits)
            return false;
        bits = (uint64_t)(number < 0) << 63 |
               (uint64_t)(exponent + encoding->bias) << (63 - encoding->exponent_bits) |
               fraction >> (1 + encoding->exponent_bits);
        bits >>= 64 - 8 * encoding->bytes;
    }
    for (unsigned i = 0; i < encoding->bytes; i++)
        bytes[i] = (uint8_t)(bits >> 8 * i);
    return true;
}

void products_draw(Format format, Operands *operands) {
    const Encoding *encoding = &ENCODINGS[format];
    const uint32_t seeds[2] = {randombytes_random(), randombytes_random()};
    uint32_t draws = 0;
    for (size_t first = 0; first < COUNT_OF(operands->bytes); first += 2) {
        for (size_t at = 0; at < OPERAND_BYTES; draws++) {
            uint64_t random = (uint64_t)random_word(draws, seeds[0]) << 32 | random_word(draws, seeds[1]);
            int64_t size = encoding->least + (int64_t)(random >> 1) % (encoding->most - encoding->least + 1);
            int64_t element = random & 1 ? size : -size;
            if (encode(encoding, element, &operands->bytes[first][at]) &&
                encode(encoding, encoding->total - element, &operands->bytes[first + 1][at]))
                at += encoding->bytes;
        }
    }
}

size_t products_sum_bytes(Format format) {
    return format == FORMAT_FP64 ? sizeof(double) : sizeof(uint32_t);
}

static double sum_at(Format format, const uint32_t *tiles, size_t index) {
    union {
        double wide;
        float narrow;
        int32_t whole;
    } sum;
    memcpy(&sum, (const char *)tiles + index * products_sum_bytes(format), products_sum_bytes(format));
    return format == FORMAT_FP64 ? sum.wide : format == FORMAT_INT8 ? (double)sum.whole : (double)sum.narrow;
}

bool products_check(Format format, unsigned depth, const uint32_t *tiles, size_t count, Error *error) {
    const Encoding *encoding = &ENCODINGS[format];
    double total = (double)encoding->total, most = (double)encoding->most + 1;
    double expected = PRODUCT_STEPS / 2.0 * depth * total * total;
    /* Matrix units round as they like. No sum on the way exceeds two products of rows and that constant, and
     * each addition may lose the last place of such a sum. */
    double tolerance = 2 * PRODUCT_STEPS * depth * encoding->epsilon * (2 * depth * most * most + expected);
    for (size_t i = 0; i < count; i++) {
        double found = sum_at(format, tiles, i) + sum_at(format, tiles, count + i);
        if (!(fabs(found - expected) <= tolerance))
            return fail_wrong(error, "element %zu of %zu adds up to %.9g, not %.9g", i, count, found,
                              expected);
    }
    return true;
}

/* Mixed, so that an error in a top bit cannot cancel over an even number of words or of rounds. */
uint32_t products_digest(const uint32_t *words, size_t count) {
    uint32_t folded = 0;
    for (size_t i = 0; i < count; i++)
        folded = (folded << 1 | folded >> 31) + words[i];
    return random_word(folded, 0);
}
