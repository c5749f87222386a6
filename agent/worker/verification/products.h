/* Random matrices whose products the host can check without knowing which work-item holds which element.
 *
 * Each operand has a partner, and every element of the two adds up to the same number. A kernel makes two
 * tiles of sums from them, one of A·B + A'·B' and one of A·B' + A'·B. Both are as random as the operands,
 * but together they are (A + A')·(B + B'), which has one known value in every place, in any layout. The host
 * checks that for one set of work-items. All other tiles, in all rounds, must then equal those bit for bit.
 */
#pragma once

#include "common/error.h"

/* As in kernels/matrix.cl. An instruction takes what it needs of each operand. */
#define OPERAND_BYTES 8192
#define PRODUCT_STEPS 34 /* products that are added up in a tile */

typedef enum {
    FORMAT_FP16,
    FORMAT_BF16,
    FORMAT_TF32,
    FORMAT_FP64,
    FORMAT_FP8,
    FORMAT_INT8,
    FORMAT_FP8_FNUZ, /* CDNA 3's, whose exponent has another bias */
} Format;

typedef struct {
    uint8_t bytes[4][OPERAND_BYTES]; /* A, A', B, B' */
} Operands;

void products_draw(Format format, Operands *operands);

/* Of a sum: 8 for doubles, otherwise 4. */
size_t products_sum_bytes(Format format);

/* `tiles` has two of `count` sums each, from an instruction that adds up `depth` products for each. */
bool products_check(Format format, unsigned depth, const uint32_t *tiles, size_t count, Error *error);

/* What a work-item adds to its digest for a tile of which it holds these words. */
uint32_t products_digest(const uint32_t *words, size_t count);
