#include "agent/commands/commands.h"
#include "agent/worker/worker.h"
#include "common/cli.h"
#include "common/text.h"

static const Option OPTIONS[] = {
    {"device", "WHICH", "gpu, cpu, an index, a uid or part of a name; may repeat (default: all)",
     OPTION_REPEATS},
    {"only", "GLOB,...", "measure only these metrics", OPTION_REPEATS},
    {"profile", "NAME", "quick, standard (the default), thorough, or smoke for a mere check", OPTION_ONCE},
    {"benchmark", "FILE.ini", "measure this custom benchmark, and others only with --only; may repeat",
     OPTION_REPEATS},
    {"benchmark-dir", "DIR", "custom benchmarks for every run (default: /etc/clfleet/benchmarks.d)",
     OPTION_ONCE},
    {"json", NULL, "print JSON", OPTION_ONCE},
    {"no-upload", NULL, "neither spool nor upload the runs", OPTION_ONCE},
    {"retune", NULL, "tune afresh, ignoring the cached choice", OPTION_ONCE},
    {"buffer-mib", "N", "use buffers of this size, a power of two; such runs are not uploaded", OPTION_ONCE},
    {"timeout", "SECONDS", "deadline for loading a driver and for each benchmark (default: 180)",
     OPTION_ONCE},
    {"server", "URL", "the server; once enrolled, needed only to reach it elsewhere", OPTION_ONCE},
    {"token", "TOKEN", "an enroll or admin token", OPTION_ONCE},
    {"host", "NAME", "this machine's name in the fleet (default: its hostname)", OPTION_ONCE},
    {"label", "KEY=VALUE", "a label for this host; may repeat", OPTION_REPEATS},
    {"state-dir", "DIR", "where the key, the spool and the tuning are kept", OPTION_ONCE},
    CLI_COMMON_OPTIONS,
    {0},
};

static const Command COMMANDS[] = {
    {"devices", "List the OpenCL devices.", "--json", {"json", "timeout", "state-dir"}, command_devices, ""},
    {"run",
     "Measure the devices and, once enrolled, upload the signed results.",
     "--device gpu --only 'memory.*'",
     {"device", "only", "profile", "benchmark", "benchmark-dir", "json", "no-upload", "retune", "buffer-mib",
      "timeout", "server", "state-dir"},
     command_run,
     ""},
    {"enroll",
     "Create this host's key and register it with a server.",
     "--server http://fleet.example.org:8470 --token TOKEN --label rack=b4",
     {"server", "token", "host", "label", "state-dir"},
     command_enroll,
     ""},
    {"flush",
     "Upload the runs that wait in the spool.",
     "--state-dir /var/lib/clfleet/agent",
     {"server", "state-dir"},
     command_flush,
     ""},
    {0},
};

int main(int argc, char **argv) {
    static const Program AGENT = {"agent", "Measures this machine's OpenCL devices for a clfleet server.",
                                  OPTIONS, COMMANDS};
    if (argc > 1 && text_equal(argv[1], WORKER_COMMAND))
        return worker_main(argv + 2);
    return cli_main(&AGENT, argc, argv);
}
