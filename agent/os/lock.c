#include "agent/os/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/os/stop.h"
#include "common/os/clock.h"
#include "common/os/log.h"
#include "common/text.h"

/* Every user can write there, and a service's private /tmp does not hide it. */
#define SHARED_PATH "/dev/shm/clfleet-agent.lock"
#define SPARE_PATH "/tmp/clfleet-agent.lock"
#define PAUSE_S 0.1
#define FOLDER_TRIES 100
#define FOLDER_PAUSE_S 0.01

/* Reading is enough to lock. O_CREAT on another user's file in a sticky folder is refused, even to root. */
static int open_shared(const char *path) {
    const int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int fd = open(path, flags | O_CREAT | O_EXCL, 0644);
    if (fd >= 0)
        fchmod(fd, 0644);
    return fd >= 0 || errno != EEXIST ? fd : open(path, flags);
}

/* The file may have been removed meanwhile: systemd clears a user's from /dev/shm at logout. */
static bool try_lock(int fd, const char *path) {
    struct stat held, named;
    return flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &held) == 0 && stat(path, &named) == 0 &&
           held.st_ino == named.st_ino;
}

bool lock_machine(const char *path, double patience_s, int *lock, Error *error) {
    if (!path)
        path = access("/dev/shm", W_OK) == 0 ? SHARED_PATH : SPARE_PATH;
    double deadline_s = clock_seconds() + patience_s;
    for (bool has_said = false;; has_said = true) {
        if ((*lock = open_shared(path)) < 0)
            return fail(error, "cannot open the lock %s: %m; --lock-file names another", path);
        if (try_lock(*lock, path))
            return true;
        lock_release(lock);
        if (clock_seconds() >= deadline_s || stop_is_asked())
            return fail_as(error, ERROR_UNAVAILABLE,
                           "another measurement is under way on this machine: it holds %s", path);
        if (!has_said)
            log_info("Waiting for another measurement on this machine to end.");
        stop_sleep(PAUSE_S);
    }
}

int lock_folder(const char *folder) {
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int tries = 0; lock >= 0 && tries < FOLDER_TRIES && flock(lock, LOCK_EX | LOCK_NB) != 0; tries++)
        clock_sleep(FOLDER_PAUSE_S);
    return lock;
}

void lock_release(int *lock) {
    if (*lock >= 0)
        close(*lock);
    *lock = LOCK_NONE;
}

static int open_daemon_lock(const char *folder, int flags) {
    AUTO_FREE char *path = text_format("%s/daemon.lock", folder);
    return open(path, flags | O_CLOEXEC, 0600);
}

static long holder_of(int fd) {
    struct flock lock = {.l_type = F_WRLCK};
    if (fd < 0 || fcntl(fd, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
        return 0;
    return lock.l_pid > 0 ? lock.l_pid : -1;
}

bool lock_for_daemon(const char *folder, Error *error) {
    int fd = open_daemon_lock(folder, O_RDWR | O_CREAT);
    if (fd >= 0 && fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return true;
    error_set(error, ERROR_FAILED, "cannot lock %s/daemon.lock: %m", folder);
    if (holder_of(fd))
        error_set(error, ERROR_FAILED, "a daemon already runs on %s", folder);
    lock_release(&fd);
    return false;
}

long lock_find_daemon(const char *folder) {
    int fd = open_daemon_lock(folder, O_RDONLY);
    long holder = holder_of(fd);
    lock_release(&fd);
    return holder;
}
