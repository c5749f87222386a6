#include "agent/os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/os/drivers.h"
#include "agent/shared/child.h"
#include "common/os/clock.h"
#include "common/documents/document.h"
#include "common/list.h"
#include "common/os/log.h"

/* A process stuck inside a kernel driver ignores SIGKILL. After this long it is left behind. */
#define KILL_PATIENCE_S 2.0
#define EXIT_POLL_MS 2
#define LAST_WORDS_BYTES 300
#define CANNOT_BE_KILLED "cannot be killed; its driver may need a reboot"

enum {
    MESSAGES,
    OUTPUT,
    PIPES
};

struct Process {
    pid_t pid;
    const char *command;
    char *task;                 /* its command, driver and device */
    struct pollfd pipes[PIPES]; /* an fd of -1 has been closed */
    Buffer received[PIPES];
};

typedef struct {
    pid_t pid;
    char *task;
} Stuck;

static LIST_OF(Stuck) stuck;

/* Also reaps those that have ended after all. Gives 0 if there is none. */
static pid_t find_stuck(const char *task) {
    size_t kept = 0;
    pid_t found = 0;
    for (size_t i = 0; i < stuck.count; i++) {
        if (waitpid(stuck.items[i].pid, NULL, WNOHANG) != 0) {
            free(stuck.items[i].task);
            continue;
        }
        found = text_equal(stuck.items[i].task, task) ? stuck.items[i].pid : found;
        stuck.items[kept++] = stuck.items[i];
    }
    stuck.count = kept;
    return found;
}

static int spawn(Process *process, char **arguments, char **environment, const int write_ends[PIPES]) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, write_ends[OUTPUT], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, write_ends[OUTPUT], STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, write_ends[MESSAGES], CHILD_FD);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    /* This very binary, even if a package upgrade has since replaced the file. */
    int failure = posix_spawn(&process->pid, "/proc/self/exe", &actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static int spawn_child(Process *process, const char *library, const json_t *request, const char *state_folder,
                       const int write_ends[PIPES]) {
    char *cache = state_folder ? text_format("%s/cache", state_folder) : NULL;
    char *tuning = state_folder ? text_format("%s/tuning", state_folder) : NULL;
    char *text = document_serialise(request);
    char *arguments[] = {"clfleet-agent", (char *)process->command, text, tuning, NULL};
    Texts environment = drivers_environment(library ? library : "", cache,
                                            json_is_true(json_object_get(request, "without_cache")));
    int failure = spawn(process, arguments, environment.items, write_ends);
    texts_free(&environment);
    free(text);
    free(tuning);
    free(cache);
    return failure;
}

static void close_fd(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void process_free(Process *process) {
    for (int i = 0; i < PIPES; i++) {
        close_fd(&process->pipes[i].fd);
        buffer_free(&process->received[i]);
    }
    free(process->task);
    free(process);
}

Process *process_start(const char *command, const char *library, const json_t *request,
                       const char *state_folder, Error *error) {
    const char *uid = text_field(json_object_get(request, "device"), "uid");
    char *task = text_format("%s %s %s", command, library ? library : "", uid ? uid : "");
    pid_t earlier = find_stuck(task);
    if (earlier) {
        error_set(error, ERROR_FAILED, "an earlier %s (process %d) " CANNOT_BE_KILLED, command, earlier);
        free(task);
        return NULL;
    }
    Process *process = allocated(calloc(1, sizeof *process));
    process->command = command;
    process->task = task;
    int write_ends[PIPES], failure = 0;
    signal(SIGCHLD, SIG_DFL); /* if inherited as ignored, a worker's status would be lost */
    for (int i = 0; i < PIPES; i++) {
        int ends[2] = {-1, -1};
        if (pipe2(ends, O_CLOEXEC) != 0)
            failure = errno;
        process->pipes[i] = (struct pollfd){.fd = ends[0], .events = POLLIN};
        write_ends[i] = ends[1];
        buffer_append_text(&process->received[i], "");
    }
    if (!failure)
        failure = spawn_child(process, library, request, state_folder, write_ends);
    for (int i = 0; i < PIPES; i++)
        close_fd(&write_ends[i]);
    if (!failure)
        return process;
    error_set(error, ERROR_FAILED, "cannot start a %s: %s", command, strerror(failure));
    process_free(process);
    return NULL;
}

pid_t process_id(const Process *process) {
    return process->pid;
}

static void drop_front(Buffer *buffer, size_t size) {
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size + 1);
}

static void receive(Process *process, int timeout_ms) {
    if (poll(process->pipes, PIPES, timeout_ms) <= 0)
        return;
    for (int i = 0; i < PIPES; i++) {
        char chunk[16384];
        if (!process->pipes[i].revents)
            continue;
        ssize_t size = read(process->pipes[i].fd, chunk, sizeof chunk);
        if (size <= 0) {
            close_fd(&process->pipes[i].fd);
            continue;
        }
        buffer_append(&process->received[i], chunk, (size_t)size);
        if (i == OUTPUT)
            log_debug("driver: %.*s", (int)size, chunk);
    }
    Buffer *output = &process->received[OUTPUT];
    drop_front(output, output->size - min_u64(output->size, LAST_WORDS_BYTES));
}

/* The next whole message that is not a log line, or NULL. */
static json_t *take_message(Buffer *lines) {
    for (const char *end = NULL; (end = memchr(lines->data, '\n', lines->size));) {
        size_t length = (size_t)(end - lines->data);
        json_t *message = json_loadb(lines->data, length, 0, NULL);
        drop_front(lines, length + 1);
        const char *log = text_field(message, "log");
        if (message && !log)
            return message;
        if (log)
            log_at(
                (LogLevel)min_u64((uint64_t)json_integer_value(json_object_get(message, "level")), LOG_ERROR),
                "%s", log);
        json_decref(message);
    }
    return NULL;
}

Heard process_listen(Process *process, double deadline_s, json_t **message) {
    for (bool is_late = false; !(*message = take_message(&process->received[MESSAGES]));) {
        double left_s = deadline_s - clock_seconds();
        if (process->pipes[MESSAGES].fd < 0)
            return HEARD_DEATH;
        if (is_late)
            return HEARD_NOTHING;
        is_late = left_s <= 0;
        receive(process, is_late ? 0 : (int)(left_s * 1000) + 1);
    }
    return HEARD_MESSAGE;
}

/* Leaves the worker unreaped, so that its id cannot pass to another process before the group is killed. */
static bool await_exit(Process *process, double patience_s, siginfo_t *status) {
    for (double deadline_s = clock_seconds() + patience_s;; receive(process, EXIT_POLL_MS)) {
        *status = (siginfo_t){0};
        if (waitid(P_PID, (id_t)process->pid, status, WEXITED | WNOHANG | WNOWAIT) == 0 && status->si_pid)
            return true;
        if (clock_seconds() >= deadline_s)
            return false;
    }
}

static void describe_ending(const Process *process, const siginfo_t *status, Error *ending) {
    char *words = text_clean(process->received[OUTPUT].data);
    const char *lead = *words ? "; its last output was: " : "";
    if (!status->si_pid)
        error_set(ending, ERROR_UNAVAILABLE, "the %s (process %d) " CANNOT_BE_KILLED, process->command,
                  process->pid);
    else if (status->si_code == CLD_EXITED)
        error_set(ending, ERROR_FAILED, "the %s exited with code %d%s%s", process->command, status->si_status,
                  lead, words);
    else
        error_set(ending, ERROR_FAILED, "the %s died of signal %d (%s)%s%s", process->command,
                  status->si_status, strsignal(status->si_status), lead, words);
    free(words);
}

void process_end(Process *process, double patience_s, Error *ending) {
    siginfo_t status;
    await_exit(process, patience_s, &status);
    kill(-process->pid, SIGKILL);
    if (await_exit(process, KILL_PATIENCE_S, &status)) {
        waitpid(process->pid, NULL, 0);
    } else {
        log_warning("the %s (process %d) " CANNOT_BE_KILLED, process->command, process->pid);
        list_add(&stuck, ((Stuck){process->pid, text_copy(process->task)}));
    }
    receive(process, 0);
    if (ending)
        describe_ending(process, &status, ending);
    process_free(process);
}
