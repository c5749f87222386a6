#include "common/os/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A path that cannot be examined counts as present, so that reading it reports the real cause. */
bool file_exists(const char *path) {
    return access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

FileStatus file_status(const char *path) {
    struct stat s;
    if (stat(path, &s) != 0)
        return (FileStatus){0};
    return (FileStatus){true,
                        S_ISDIR(s.st_mode),
                        S_ISREG(s.st_mode),
                        s.st_mode & (S_IRWXG | S_IRWXO),
                        s.st_mode & S_IWOTH,
                        (uint64_t)s.st_size,
                        s.st_ino,
                        s.st_mtim.tv_sec * SECOND + s.st_mtim.tv_nsec / 1000};
}

bool file_is_readable(const char *path) {
    return access(path, R_OK) == 0;
}

bool file_is_writable(const char *path) {
    return access(path, W_OK) == 0;
}

char *file_resolve(const char *path) {
    return realpath(path, NULL);
}

char *file_beside(const char *path, const char *name) {
    AUTO_FREE char *copy = text_copy(path);
    return *name == '/' ? text_copy(name) : text_format("%s/%s", dirname(copy), name);
}

bool file_read(const char *path, size_t limit_bytes, Buffer *content, Error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(error, "cannot read %s: %m", path);
    char chunk[16384];
    ssize_t size = 0;
    buffer_append_text(content, "");
    while (content->size <= limit_bytes && (size = read(fd, chunk, sizeof chunk)) > 0)
        buffer_append(content, chunk, (size_t)size);
    bool ok = size >= 0 || fail(error, "cannot read %s: %m", path);
    close(fd);
    if (ok && content->size > limit_bytes)
        return fail_invalid(error, "%s is larger than %zu bytes", path, limit_bytes);
    return ok;
}

char *file_read_text(const char *path, size_t limit_bytes, Error *error) {
    static const char BOM[] = "\xef\xbb\xbf", NO_BREAK_SPACE[] = "\xc2\xa0";
    Buffer content = {0};
    if (!file_read(path, limit_bytes, &content, error) ||
        (strlen(content.data) != content.size &&
         !fail_invalid(error, "%s is UTF-16 or not text; save it as UTF-8", path))) {
        buffer_free(&content);
        return NULL;
    }
    char *end = content.data;
    for (const char *c = content.data + (text_starts_with(content.data, BOM) ? strlen(BOM) : 0); *c; c++) {
        if (text_starts_with(c, NO_BREAK_SPACE)) {
            *end++ = ' ';
            c++;
        } else if (c[0] != '\r' || c[1] != '\n') {
            *end++ = (char)(*c == '\r' ? '\n' : *c);
        }
    }
    *end = '\0';
    return content.data;
}

/* A new name is durable only once the folder that holds it is. */
static bool sync_parent(const char *path) {
    AUTO_FREE char *parent = file_beside(path, ".");
    int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno == EACCES; /* may be entered but not listed: nothing more can be done */
    bool ok = fsync(fd) == 0 || errno == EINVAL;
    close(fd);
    return ok;
}

static bool write_all(int fd, const char *data, size_t size) {
    while (size > 0) {
        ssize_t written = write(fd, data, size);
        if (written < 0)
            return false;
        data += written;
        size -= (size_t)written;
    }
    return true;
}

static bool publish(const char *draft, const char *path, bool replace) {
    return replace ? rename(draft, path) == 0 : link(draft, path) == 0 || errno == EEXIST;
}

static bool produce_durably(const char *path, unsigned mode, bool replace, FileProducer *produce,
                            void *context, Error *error) {
    AUTO_FREE char *draft = text_format("%s" FILE_DRAFT_MARK "XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    bool ok = ((fd >= 0 && fchmod(fd, mode) == 0) || fail(error, "%m")) && produce(fd, context, error) &&
              ((fsync(fd) == 0 && publish(draft, path, replace) && sync_parent(path)) || fail(error, "%m"));
    if (fd >= 0) {
        close(fd);
        unlink(draft);
    }
    return ok || fail_within(error, "cannot write %s", path);
}

static bool copy_bytes(int fd, void *context, Error *error) {
    const Buffer *bytes = context;
    return write_all(fd, bytes->data, bytes->size) || fail(error, "%m");
}

static bool write_durably(const char *path, const void *data, size_t size, unsigned mode, bool replace,
                          Error *error) {
    return produce_durably(path, mode, replace, copy_bytes, &(Buffer){.data = (char *)data, .size = size},
                           error);
}

bool file_write(const char *path, const void *data, size_t size, unsigned mode, Error *error) {
    return write_durably(path, data, size, mode, true, error);
}

bool file_write_once(const char *path, const void *data, size_t size, unsigned mode, Error *error) {
    return write_durably(path, data, size, mode, false, error);
}

bool file_produce(const char *path, unsigned mode, FileProducer *produce, void *context, Error *error) {
    return produce_durably(path, mode, true, produce, context, error);
}

static bool create_one(const char *path, unsigned mode, Error *error) {
    FileStatus status = file_status(path);
    if (status.is_there)
        return status.is_folder || fail(error, "%s is not a folder", path);
    return ((mkdir(path, mode) == 0 || errno == EEXIST) && sync_parent(path)) ||
           fail(error, "cannot create the folder %s: %m", path);
}

bool folder_create(const char *path, Error *error) {
    AUTO_FREE char *copy = text_copy(path);
    bool ok = true;
    for (char *slash = strchr(copy, '/'); ok && slash; slash = strchr(slash + 1, '/')) {
        if (slash == copy || slash[strspn(slash, "/")] == '\0')
            continue;
        *slash = '\0';
        ok = create_one(copy, 0755, error);
        *slash = '/';
    }
    return ok && create_one(path, 0700, error);
}

bool folder_list(const char *path, const char *suffix, Texts *paths, Error *error) {
    struct dirent **entries = NULL;
    *paths = (Texts){0};
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return errno == ENOENT || fail(error, "cannot list %s: %m", path);
    for (int i = 0; i < count; i++) {
        if (text_ends_with(entries[i]->d_name, suffix))
            texts_add(paths, text_format("%s/%s", path, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return true;
}

char *folder_of_user(const char *variable, const char *fallback) {
    const char *chosen = getenv(variable), *home = getenv("HOME");
    if (chosen && chosen[0] == '/')
        return text_copy(chosen);
    return home && home[0] == '/' ? text_format("%s/%s", home, fallback) : NULL;
}

char *folder_of_user_config(void) {
    return geteuid() == 0 ? NULL : folder_of_user("XDG_CONFIG_HOME", ".config");
}

char *folder_default_state(const char *program, Error *error) {
    AUTO_FREE char *base =
        geteuid() == 0 ? text_copy("/var/lib") : folder_of_user("XDG_STATE_HOME", ".local/state");
    if (!base)
        return fail_null(error, ERROR_INVALID, "HOME is not set, so there is no default folder");
    return text_format("%s/clfleet/%s", base, program);
}
