#include "common/os/program.h"

#include <signal.h>
#include <unistd.h>

char **program_environment(void) {
    return environ;
}

void program_survive_failed_writes(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}
