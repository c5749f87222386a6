#include "server/cluster/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/text.h"

#define LOG_TAIL_BYTES 600
#define EXIT_CANNOT_RUN 127

static bool has_initdb(const char *folder) {
    AUTO_FREE char *path = text_format("%s/initdb", folder);
    return access(path, X_OK) == 0;
}

/* Debian and Red Hat keep each major version in a folder of its own, off the PATH. */
static char *find_packaged(long major) {
    glob_t folders = {0};
    const char *best = NULL;
    long best_major = 0;
    glob("{/usr/lib/postgresql/,/usr/pgsql-}[0-9]*/bin", GLOB_BRACE, NULL, &folders);
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        const char *folder = folders.gl_pathv[i];
        long found = strtol(folder + strcspn(folder, "0123456789"), NULL, 10);
        if ((major ? found == major : found > best_major) && has_initdb(folder)) {
            best = folder;
            best_major = found;
        }
    }
    char *copy = best ? text_copy(best) : NULL;
    globfree(&folders);
    return copy;
}

static char *find_on_path(void) {
    const char *variable = getenv("PATH");
    AUTO_FREE char *list = text_copy(variable ? variable : "");
    char *rest = list, *found = NULL;
    while (rest && !found) {
        const char *folder = strsep(&rest, ":");
        if (folder[0] == '/' && has_initdb(folder))
            found = text_copy(folder);
    }
    return found;
}

char *programs_find(const char *chosen, long major, Error *error) {
    if (chosen) {
        char *absolute = has_initdb(chosen) ? realpath(chosen, NULL) : NULL;
        if (!absolute)
            error_set(error, ERROR_INVALID, "--postgres-bin: there is no initdb in %s", chosen);
        return absolute;
    }
    char *found = find_packaged(major);
    if (!found)
        found = find_on_path();
    if (!found && major)
        error_set(error, ERROR_FAILED,
                  "the data is PostgreSQL %ld's; install that version, or give --postgres-bin", major);
    else if (!found)
        error_set(error, ERROR_FAILED,
                  "PostgreSQL is not installed; install it, or give --postgres-bin or --database");
    return found;
}

static bool become_owner(int folder) {
    struct stat status;
    return geteuid() != 0 || (fstat(folder, &status) == 0 && status.st_uid != 0 && setgroups(0, NULL) == 0 &&
                              setgid(status.st_gid) == 0 && setuid(status.st_uid) == 0);
}

/* In the child, which may call only what takes no lock: other threads may have held one. It leaves the
 * terminal's process group, so that Ctrl-C reaches only the server, which then stops the cluster in order.
 * The log is opened after the change of user, whose folder it is in. */
static bool prepare_child(const char *folder) {
    sigset_t none;
    sigemptyset(&none);
    int opened = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (opened < 0 || !become_owner(opened) || dup2(opened, CLUSTER_FD) < 0 || chdir("/") != 0 ||
        setsid() < 0)
        return false;
    int log = openat(CLUSTER_FD, CLUSTER_LOG, O_WRONLY | O_CREAT | O_APPEND, 0600),
        input = open("/dev/null", O_RDONLY);
    if (log < 0 || dup2(input, STDIN_FILENO) < 0 || dup2(log, STDOUT_FILENO) < 0 ||
        dup2(log, STDERR_FILENO) < 0)
        return false;
    closefrom(CLUSTER_FD + 1);
    return sigprocmask(SIG_SETMASK, &none, NULL) == 0;
}

static void explain_failure(const Programs *programs, const char *name, Error *error) {
    AUTO_FREE char *path = text_format("%s/" CLUSTER_LOG, programs->folder);
    char tail[LOG_TAIL_BYTES + 1] = "";
    int log = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (log >= 0) {
        lseek(log, -LOG_TAIL_BYTES, SEEK_END); /* a shorter log is read from its start */
        ssize_t size = read(log, tail, LOG_TAIL_BYTES);
        tail[size > 0 ? size : 0] = '\0';
        close(log);
    }
    error_set(error, ERROR_FAILED, "PostgreSQL's %s failed; %s ends: %s", name, path, tail);
}

bool programs_run(const Programs *programs, const char *const *arguments, Error *error) {
    AUTO(Texts) command = {0};
    texts_add(&command, text_format("%s/%s", programs->bin, arguments[0]));
    for (size_t i = 1; arguments[i]; i++)
        texts_add(&command, text_copy(arguments[i]));
    AUTO(Texts) environment = {0};
    texts_add(&environment, text_copy("LC_ALL=C"));
    for (char **variable = environ; *variable; variable++)
        if (!text_starts_with(*variable, "LC_ALL="))
            texts_add(&environment, text_copy(*variable));
    signal(SIGCHLD, SIG_DFL); /* if inherited as ignored, the status would be lost */
    pid_t child = fork();
    if (child == 0) {
        if (prepare_child(programs->folder))
            execve(command.items[0], command.items, environment.items);
        dprintf(STDERR_FILENO, "cannot run %s: %s\n", command.items[0], strerrordesc_np(errno));
        _exit(EXIT_CANNOT_RUN);
    }
    int status = 0;
    bool ok =
        (child > 0 && waitpid(child, &status, 0) == child) || fail(error, "cannot run %s: %m", arguments[0]);
    if (ok && status != 0)
        explain_failure(programs, arguments[0], error);
    return ok && status == 0;
}
