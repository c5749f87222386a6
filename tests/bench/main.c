/* What `make bench-agent` runs; see docs/performance.md. It is C so that it runs on a GPU machine with
 * nothing installed. Usage: bench PARTS AGENT YARDSTICK MATRIX_YARDSTICK FAKE_DRIVER EARLIER_AGENT [PEER...].
 * PARTS is "all" or a list of names; the yardsticks and the earlier agent may be "". Exits 1 on a missed
 * target. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/os/log.h"
#include "tests/bench/sitting.h"

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static bool run_parts(Sitting *sitting, const char *names, char **peers, Error *error) {
    static const struct {
        const char *name;
        bool (*run)(Sitting *sitting, Error *error);
    } PARTS[] = {{"peers", NULL},
                 {"yardstick", bench_yardstick},
                 {"matrix", bench_matrix},
                 {"tunings", bench_tunings},
                 {"earlier", bench_earlier},
                 {"health", bench_health},
                 {"check", bench_check},
                 {"flips", bench_flips},
                 {"burn", bench_burn},
                 {"crowd", bench_crowd}};
    AUTO(Texts) chosen = {0};
    size_t done = 0;
    texts_add_items(&chosen, names);
    if (!sitting_choose_device(sitting, error))
        return false;
    printf("%s; %s, driver %s\n", text_field(sitting->device, "model"),
           text_field(sitting->device, "platform"), text_field(sitting->device, "driver"));
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        if (!texts_have(&chosen, "all") && !texts_have(&chosen, PARTS[i].name))
            continue;
        if (!(PARTS[i].run ? PARTS[i].run(sitting, error) : bench_peers(sitting, peers, error)))
            return false;
        done++;
    }
    if (done < chosen.count)
        return fail(error, "\"%s\" names a part that does not exist", names);
    return sitting->missed == 0 || fail(error, "%zu of the targets were missed", sitting->missed);
}

int main(int argc, char **argv) {
    if (argc < 7) {
        log_error("usage: bench PARTS AGENT YARDSTICK MATRIX_YARDSTICK FAKE_DRIVER EARLIER_AGENT [PEER...]");
        return EXIT_FAILURE;
    }
    char folder[] = P_tmpdir "/clfleet-bench-XXXXXX";
    Sitting sitting = {argv[2], mkdtemp(folder), argv[3], argv[4], argv[5], argv[6], NULL, false, 0, ""};
    Error error;
    setlinebuf(stdout);
    bool ok = (sitting.state_folder || fail(&error, "cannot create %s: %m", folder)) &&
              run_parts(&sitting, argv[1], argv + 7, &error);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    json_decref(sitting.device);
    if (!ok)
        log_error("%s", error.message);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
