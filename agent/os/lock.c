#include "agent/os/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/os/stop.h"
#include "common/os/clock.h"
#include "common/os/log.h"

/* Every user can write there, and a service's private /tmp does not hide it. */
#define SHARED_PATH "/dev/shm/clfleet-agent.lock"
#define SPARE_PATH "/tmp/clfleet-agent.lock"
#define PAUSE_S 0.1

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

bool lock_take(const Settings *settings, double patience_s, int *lock, Error *error) {
    const char *path = settings_get(settings, "lock-file");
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

void lock_release(int *lock) {
    if (*lock >= 0)
        close(*lock);
    *lock = LOCK_NONE;
}
