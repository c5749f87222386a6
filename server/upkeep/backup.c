#include "server/upkeep/backup.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/documents/fields.h"
#include "common/os/files.h"
#include "server/cluster/programs.h"
#include "server/store/conninfo.h"
#include "server/store/store.h"

/* A machine with only PostgreSQL's client has no initdb to find them by; then the PATH serves. */
static char *find_program(const BackupSource *source, const char *name) {
    AUTO_FREE char *found = source->bin ? text_copy(source->bin) : programs_find(NULL, 0, &(Error){0});
    return found ? text_format("%s/%s", found, name) : text_copy(name);
}

/* The program has `file` as its descriptor `as`, and says on standard error what goes wrong. */
static int spawn(char *const *arguments, int file, int as, int folder_fd, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, file, as);
    if (folder_fd >= 0)
        posix_spawn_file_actions_adddup2(&actions, folder_fd, folder_fd); /* which keeps it open */
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    signal(SIGCHLD, SIG_DFL);
    int problem = posix_spawnp(child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

static bool run(const BackupSource *source, const char *const *words, int file, int as, Error *error) {
    AUTO_FREE char *password = NULL, *conninfo = conninfo_without_password(source->conninfo, &password);
    AUTO(Texts) arguments = {0};
    texts_add(&arguments, find_program(source, words[0]));
    for (size_t i = 1; words[i]; i++)
        texts_add(&arguments, text_copy(words[i]));
    texts_add(&arguments, text_format("--dbname=%s", conninfo));
    if (password)
        setenv("PGPASSWORD", password, true);
    pid_t child = 0;
    int status = 0;
    return (spawn(arguments.items, file, as, source->folder_fd, &child) == 0 ||
            fail(error, "cannot run %s; install PostgreSQL's client, or give --postgres-bin",
                 arguments.items[0])) &&
           ((waitpid(child, &status, 0) == child && status == 0) ||
            fail(error, "%s failed, as it says above", words[0]));
}

typedef struct {
    const BackupSource *source;
    int fd;
} Dump;

/* Without the extension and the mark that it is distributed, the dump of a distributed database is that of a
 * plain one. */
static bool run_dump(bool has_citus, void *context, Error *error) {
    const Dump *dump = context;
    return run(dump->source,
               NAMES("pg_dump", "--format=custom", "--no-password", has_citus ? "--extension=plpgsql" : NULL,
                     "--exclude-table=two_phase_commit"),
               dump->fd, STDOUT_FILENO, error);
}

static bool dump(int fd, void *context, Error *error) {
    const BackupSource *source = context;
    return store_for_dump(source->conninfo, run_dump, &(Dump){source, fd}, error);
}

bool backup_write(const BackupSource *source, const char *path, Error *error) {
    bool has_schema = false;
    return (!file_exists(path) || fail_invalid(error, "%s exists; give a new name", path)) &&
           store_has_schema(source->conninfo, &has_schema, error) &&
           (has_schema ||
            fail_invalid(error,
                         "this database holds nothing of clfleet's; check 'database' or 'data-dir'")) &&
           file_produce(path, 0600, dump, (void *)source, error);
}

bool backup_restore(const BackupSource *target, const char *path, Error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(error, "cannot read %s: %m", path);
    bool has_schema = false;
    bool ok = store_has_schema(target->conninfo, &has_schema, error) &&
              (!has_schema ||
               fail_invalid(error, "clfleet already uses this database; restore into a new --data-dir, or an "
                                   "empty --database")) &&
              run(target,
                  NAMES("pg_restore", "--single-transaction", "--no-owner", "--no-privileges",
                        "--no-comments", "--no-password"),
                  fd, STDIN_FILENO, error) &&
              store_has_schema(target->conninfo, &has_schema, error) &&
              (has_schema || fail(error, "%s was a dump of some other database", path));
    close(fd);
    return ok;
}
