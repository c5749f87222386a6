/* Feeds a target the files and so many mutations of them, the same on every machine. It needs no libFuzzer.
 * Usage: TARGET COUNT FILE... Prints how many inputs were accepted. */
#include "common/os/files.h"
#include "tests/fuzz/fuzz.h"

#define MOST_EDITS 3
#define LONGEST_SPAN 24

static const char *const SNIPPETS[] = {"\"",
                                       "\\",
                                       ",",
                                       ";",
                                       "\n",
                                       "\r",
                                       "\t",
                                       "[",
                                       "]",
                                       "{",
                                       "}",
                                       "<",
                                       "/",
                                       "=",
                                       ":",
                                       "-",
                                       ".",
                                       "0",
                                       "9",
                                       "1e999",
                                       "1e-999",
                                       "99999999999999999999",
                                       "nan",
                                       "null",
                                       "\\u0000",
                                       "\xff",
                                       "\xef\xbb\xbf",
                                       " ",
                                       "\"samples\":[1,2],",
                                       "(",
                                       "*"};

static size_t below(size_t bound) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return bound ? (size_t)(state >> 33) % bound : 0;
}

/* Replaces a span, perhaps an empty one, with nothing, a byte, a snippet, or another span. */
static void edit(Buffer *text) {
    size_t at = below(text->size + 1), cut = below(2) ? 0 : below(min_u64(LONGEST_SPAN, text->size - at) + 1),
           from = below(text->size);
    Buffer edited = {0};
    buffer_append(&edited, text->data, at);
    size_t kind = below(4);
    if (kind == 1)
        buffer_append(&edited, &(char){(char)below(256)}, 1);
    if (kind == 2)
        buffer_append_text(&edited, SNIPPETS[below(COUNT_OF(SNIPPETS))]);
    if (kind == 3)
        buffer_append(&edited, text->data + from, below(min_u64(LONGEST_SPAN, text->size - from) + 1));
    buffer_append(&edited, text->data + at + cut, text->size - at - cut);
    buffer_free(text);
    *text = edited;
}

int main(int argc, char **argv) {
    REQUIRE(argc > 2);
    size_t count = strtoul(argv[1], NULL, 10), files = (size_t)argc - 2;
    for (size_t i = 0; i < count; i++) {
        Buffer input = {0};
        REQUIRE(file_read(argv[2 + i % files], MIB, &input, &(Error){0}));
        for (size_t edits = i < files ? 0 : 1 + below(MOST_EDITS); edits > 0; edits--)
            edit(&input);
        LLVMFuzzerTestOneInput((const uint8_t *)input.data, input.size);
        buffer_free(&input);
    }
    printf("%zu\n", fuzz_accepted);
    return 0;
}
