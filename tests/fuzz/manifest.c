/* A custom benchmark's manifest. It is refused with a reason, or gives work that can be counted and laid out.
 */
#include <math.h>
#include <string.h>

#include "agent/shared/manifest/range.h"
#include "common/tools/output.h"
#include "tests/fuzz/fuzz.h"

/* A manifest names the file of its kernel, and no input may lead outside the test's folder. */
static bool names_another_folder(const uint8_t *data, size_t size) {
    char *text = allocated(strndup((const char *)data, size));
    bool is_so = false;
    for (const char *line = text; (line = strcasestr(line, "source")); line++)
        is_so |= memchr(line, '/', strcspn(line, "\r\n")) != NULL;
    free(text);
    return is_so;
}

static void check_shape(const Manifest *manifest, const Shape *shape) {
    Error error = {0};
    size_t global[DIMENSIONS] = {0}, local[DIMENSIONS] = {0};
    REQUIRE(range_lay_out(manifest, KEY_GLOBAL, shape, global, local, &error) ? global[0] > 0
                                                                              : *error.message != '\0');
}

/* A command's manifest is only read here, and never run. Its own text serves as the output. */
static void check_command(const char *text) {
    Error error = {0};
    Tool *tool = tool_parse("fuzzed.ini", text, &error);
    REQUIRE(tool || *error.message);
    if (!tool)
        return;
    ToolOutput output = {.tool = tool};
    output_read(&output, text);
    REQUIRE((output_check_marks(&output, 0, &error) && output_check_whole(&output, 0, &error)) ||
            *error.message);
    for (size_t i = 0; i < output.matches.count; i++) {
        const Match *m = &output.matches.items[i];
        REQUIRE(!m->metric || (isfinite(m->value) && text_is_utf8(m->metric) &&
                               strlen(m->metric) <= OUTPUT_MOST_NAME_BYTES));
    }
    output_free(&output);
    tool_free(tool);
    fuzz_accepted++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char KERNELS[] = "kernel void k() {}\n";
    static bool has_kernels;
    if (!has_kernels)
        has_kernels = fuzz_file("fuzzed.cl", KERNELS, strlen(KERNELS));
    if (size == 0 || names_another_folder(data, size))
        return 0;
    AUTO_FREE char *text = allocated(strndup((const char *)data, size));
    if (tool_is_described(text))
        check_command(text);
    Error error = {0};
    Manifest *manifest = manifest_load(fuzz_file("fuzzed.ini", data, size), &error);
    REQUIRE(manifest || *error.message);
    if (!manifest)
        return 0;
    Shape far = space_far_corner(&manifest->space);
    REQUIRE(isfinite(manifest->work) && manifest->work >= 0 &&
            !(manifest->tolerance < 0 || manifest->tolerance >= 1));
    check_shape(manifest, &manifest->space.start);
    check_shape(manifest, &far);
    manifest_free(manifest);
    fuzz_accepted++;
    return 0;
}
