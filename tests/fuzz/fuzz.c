#include "tests/fuzz/fuzz.h"

#include <limits.h>
#include <unistd.h>

#include "common/os/files.h"

size_t fuzz_accepted;

static char folder[PATH_MAX / 2];

static void remove_folder(void) {
    Texts paths = {0};
    folder_list(folder, "", &paths, &(Error){0});
    for (size_t i = 0; i < paths.count; i++)
        unlink(paths.items[i]);
    texts_free(&paths);
    rmdir(folder);
}

const char *fuzz_file(const char *name, const void *data, size_t size) {
    static char path[PATH_MAX];
    if (!*folder) {
        snprintf(folder, sizeof folder, "%s/clfleet-fuzz-XXXXXX",
                 getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    }
    snprintf(path, sizeof path, "%s/%s", folder, name);
    unlink(path); /* ext4 flushes a file that is truncated and written again */
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    return path;
}
