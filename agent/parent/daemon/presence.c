#include "agent/parent/daemon/presence.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/text.h"

static int open_lock(const char *folder, int flags) {
    char *path = text_format("%s/daemon.lock", folder);
    int fd = open(path, flags | O_CLOEXEC, 0600);
    free(path);
    return fd;
}

static long holder_of(int fd) {
    struct flock lock = {.l_type = F_WRLCK};
    if (fd < 0 || fcntl(fd, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
        return 0;
    return lock.l_pid > 0 ? lock.l_pid : -1;
}

bool presence_claim(const char *folder, Error *error) {
    int fd = open_lock(folder, O_RDWR | O_CREAT);
    if (fd >= 0 && fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return true;
    error_set(error, ERROR_FAILED, "cannot lock %s/daemon.lock: %m", folder);
    if (holder_of(fd))
        error_set(error, ERROR_FAILED, "a daemon already runs on %s", folder);
    if (fd >= 0)
        close(fd);
    return false;
}

long presence_find(const char *folder) {
    int fd = open_lock(folder, O_RDONLY);
    long holder = holder_of(fd);
    if (fd >= 0)
        close(fd);
    return holder;
}
