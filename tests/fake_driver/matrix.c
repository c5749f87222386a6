/* Matrix units: simulated ones where PoCL has none, and wrong products from those or from real ones. Both
 * come about by a change to the source of kernels/matrix.cl as it passes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fake_driver/fake_driver.h"

#define BEFORE_MULTIPLY "#if FAMILY == MMA\n"
#define BEFORE_DIGEST "            uint folded = 0;\n"

/* Each sum gets DEPTH products of the work-item's own elements, which is a layout like any other. The
 * elements are decoded here by the formats' definitions. */
static const char SIMULATED_UNIT[] =
    "#if 1\n"
    "#define half4 ushort4\n"
    "#define DECODE_f16(p, i) vload_half(i, (const half *)p)\n"
    "#define DECODE_bf16(p, i) as_float((uint)((const ushort *)p)[i] << 16)\n"
    "#define DECODE_f32(p, i) as_float(((const uint *)p)[i] & 0xffffe000)\n"
    "#define DECODE_f64(p, i) ((const double *)p)[i]\n"
    "#define DECODE_i8(p, i) (int)((const char *)p)[i]\n"
    "#define DECODE_8(x, bias) (x >> 7 ? -1 : 1) * (8 + (x & 7)) * as_float((x >> 3 & 15) - bias + 124 << "
    "23)\n"
    "#define DECODE_e4m3(p, i) DECODE_8((int)p[i], 7)\n"
    "#define DECODE_fnuz(p, i) DECODE_8((int)p[i], 8)\n"
    "static SUMS multiply(A_PART a, B_PART b, SUMS d) {\n"
    "    union { A_PART whole; uchar bytes[sizeof a]; } x = {a};\n"
    "    union { B_PART whole; uchar bytes[sizeof b]; } y = {b};\n"
    "    union { SUMS whole; SUM each[sizeof d / sizeof(SUM)]; } sums = {d};\n"
    "    _Pragma(\"nounroll\") for (uint i = 0; i < sizeof d / sizeof(SUM); i++)\n"
    "        _Pragma(\"nounroll\") for (uint k = 0; k < DEPTH; k++)\n"
    "            sums.each[i] += DECODE(x.bytes, (k + i) % (sizeof a / BYTES)) *\n"
    "                            DECODE(y.bytes, k % (sizeof b / BYTES));\n"
    "    return sums.whole;\n"
    "}\n"
    "#elif 0\n";

/* The last bit of one sum, in one work-item's last round. */
static const char ONE_WRONG[] =
    "if (get_global_id(0) == get_global_size(0) - 1 && made + t == 2 * rounds - 1) tiles[t].words[2] ^= 1;\n";
/* The same sum in all of them, and in every round. */
static const char ALL_WRONG[] = "tiles[t].words[1] |= 1 << 30; tiles[t].words[1] &= ~(15 << 26);\n";

/* Takes over `text`. */
static char *insert(char *text, const char *mark, const char *addition, bool replaces) {
    const char *at = strstr(text, mark);
    char *edited = NULL;
    if (!at || asprintf(&edited, "%.*s%s%s", (int)(at - text), text, addition,
                        replaces ? at + strlen(mark) : at) < 0)
        return text;
    free(text);
    return edited;
}

static cl_program create_program(cl_context context, cl_uint count, const char **texts, const size_t *lengths,
                                 cl_int *code) {
    if (count != 1 || lengths)
        return real.clCreateProgramWithSource(context, count, texts, lengths, code);
    char *text = strdup(*texts);
    if (acting("matrix-units"))
        text = insert(text, BEFORE_MULTIPLY, SIMULATED_UNIT, true);
    if (acting("one-wrong-product") || acting("all-wrong-products"))
        text = insert(text, BEFORE_DIGEST, acting("one-wrong-product") ? ONE_WRONG : ALL_WRONG, false);
    cl_program program = real.clCreateProgramWithSource(context, 1, (const char **)&text, NULL, code);
    free(text);
    return program;
}

const char *matrix_options(const char *options) {
    static const struct {
        const char *in_name, *decoding, *sum;
        int bytes;
    } FORMATS[] = {{"bf16", "bf16", "float", 2}, {"f16", "f16", "float", 2},  {"tf32", "f32", "float", 4},
                   {"xf32", "f32", "float", 4},  {"f64", "f64", "double", 8}, {"e4m3", "e4m3", "float", 1},
                   {"fp8", "fnuz", "float", 1},  {"", "i8", "int", 1}};
    static char longer[1024];
    const char *name = strstr(options, "-DNAME=");
    if (!name || !acting("matrix-units"))
        return options;
    size_t format = 0, length = strcspn(name, " ");
    while (!memmem(name, length, FORMATS[format].in_name, strlen(FORMATS[format].in_name)))
        format++;
    /* As in m16n8k16 and in 32x32x8. */
    const char *depth = strstr(name, "mfma") ? strchr(strchr(name, 'x') + 1, 'x') : strchr(name, 'k');
    snprintf(longer, sizeof longer, "%s -DDECODE=DECODE_%s -DSUM=%s -DBYTES=%d -DDEPTH=%ld", options,
             FORMATS[format].decoding, FORMATS[format].sum, FORMATS[format].bytes,
             strtol(depth + 1, NULL, 10));
    return longer;
}

void replace_sources(cl_icd_dispatch *table) {
    table->clCreateProgramWithSource = create_program;
}
