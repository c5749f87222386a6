/* Copies of this program as child processes, and the bytes that pass between them and their parent. */
#pragma once

#include "common/error.h"
#include "common/text.h"

/* The child's end of a two-way pipe. It is not standard output, because drivers print there. */
#define PROCESS_PIPE_FD 3

typedef struct {
    int id;
    Buffer received; /* through the pipe; the caller takes off what it has used */
    Buffer printed;  /* likewise, to standard output and error */
    bool has_exited;
    int exit_code, signal; /* `signal` is 0 unless one ended it */
    unsigned open_streams;
} Process;

/* The child leads a group of its own. Once it has exited, what it has started is killed. `arguments` may be
 * NULL. */
Process *process_start(const char *command, const Texts *arguments, const Texts *environment, Error *error);
void process_send(Process *process, const void *data, size_t size);
void process_kill(const Process *process);
void process_free(Process *process);

/* Updates every Process. It returns as soon as anything has happened to one, and after `seconds` at most. */
void process_wait_for_any(double seconds);

/* In the child: names this process and ties its life to its parent's. False if it has no such pipe. */
bool process_attach_to_parent(const char *name);

/* Both wait. Without a parent, writing ends the process and reading gives false. */
void process_write_to_parent(const void *data, size_t size);
bool process_read_from_parent(void *data, size_t size);

/* Whether such a read would find something, or the pipe closed. */
bool process_has_input(void);
