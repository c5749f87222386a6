/* A simulated /proc and /sys. */
#pragma once

#include "tests/unit/unit.h"

#include "common/os/files.h"

static char *root;

static inline void new_root(void) {
    const char *scratch = getenv("TMPDIR");
    free(root);
    root = text_format("%s/machine-XXXXXX", scratch ? scratch : "/tmp");
    assert_non_null(mkdtemp(root));
}

static inline void put(const char *folder, const char *file, const char *content) {
    char *parent = text_format("%s/%s", root, folder), *path = text_format("%s/%s", parent, file);
    Error error;
    assert_true(folder_create(parent, &error) && file_write(path, content, strlen(content), 0600, &error));
    free(path);
    free(parent);
}
