/* What `make bench-agent` runs; see docs/performance.md. It is C so that it runs on a GPU machine with
 * nothing installed. Usage: bench AGENT YARDSTICK [PEER...], where YARDSTICK may be "". Exits 1 on a missed
 * target.
 */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/os/log.h"
#include "tests/bench/sitting.h"

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static bool run_parts(Sitting *sitting, char *yardstick, char **peers, Error *error) {
    if (!sitting_choose_device(sitting, error))
        return false;
    printf("%s; %s, driver %s\n", text_field(sitting->device, "model"),
           text_field(sitting->device, "platform"), text_field(sitting->device, "driver"));
    if (!*yardstick)
        puts("There is no yardstick. Name its source with: make bench-agent YARDSTICK=path/to/ceiling.c");
    return bench_peers(sitting, peers, error) &&
           (!*yardstick || bench_yardstick(sitting, yardstick, error)) && bench_health(sitting, error) &&
           (sitting->missed == 0 || fail(error, "%zu of the targets were missed", sitting->missed));
}

int main(int argc, char **argv) {
    if (argc < 3) {
        log_error("usage: bench AGENT YARDSTICK [PEER...]");
        return EXIT_FAILURE;
    }
    char folder[] = P_tmpdir "/clfleet-bench-XXXXXX";
    Sitting sitting = {.agent = argv[1], .state_folder = mkdtemp(folder)};
    Error error;
    setlinebuf(stdout);
    bool ok = (sitting.state_folder || fail(&error, "cannot create %s: %m", folder)) &&
              run_parts(&sitting, argv[2], argv + 3, &error);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    json_decref(sitting.device);
    if (!ok)
        log_error("%s", error.message);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
