#include "agent/os/stop.h"
#include "agent/parent/commands/commands.h"
#include "agent/parent/supervisor/commanding.h"
#include "agent/sensors/reader.h"
#include "agent/shared/events.h"
#include "agent/worker/worker.h"
#include "common/cli/cli.h"
#include "common/text.h"

static const Option OPTIONS[] = {
    {"device", "WHICH", "Measure gpu, cpu, an index, a uid or part of a name; may repeat (default: all).",
     OPTION_REPEATS},
    {"only", "GLOB,...", "Measure only these metrics.", OPTION_REPEATS},
    {"profile", "NAME", "Measure with quick, standard (the default), thorough or smoke.", OPTION_ONCE},
    {"benchmark", "FILE.ini", "Measure this manifest in place of the usual benchmarks; may repeat.",
     OPTION_REPEATS},
    {"benchmark-dir", "DIR", "Add this folder's manifests to every run (default: /etc/clfleet/benchmarks.d).",
     OPTION_ONCE},
    {"json", NULL, "Print JSON.", OPTION_ONCE},
    {"no-upload", NULL, "Do not spool or upload the runs.", OPTION_ONCE},
    {"retune", NULL, "Tune the kernels again.", OPTION_ONCE},
    {"buffer-mib", "N", "Use buffers of this size, a power of two. Such runs are not uploaded.", OPTION_ONCE},
    {"timeout", "SECONDS", "Give up on a driver that is silent for this many seconds (default: 180).",
     OPTION_ONCE},
    {"together", NULL, "Measure the devices at the same time. Such runs are not uploaded.", OPTION_FLAG_ONLY},
    {"force", NULL, "Measure even a busy device. The run is marked as disturbed.", OPTION_ONCE},
    {"wait", "SECONDS",
     "Wait this many seconds for another measurement to end (default: 900; at most 60 for check).",
     OPTION_ONCE},
    {"lock-file", "FILE",
     "Share this lock with the machine's other agents (default: /dev/shm/clfleet-agent.lock).", OPTION_ONCE},
    {"sysroot", "DIR", "Read sensors and load from sys and proc under this folder, as in a container.",
     OPTION_ONCE},
    {"kubelet-socket", "FILE", "Ask this kubelet socket which GPUs belong to pods, and leave those alone.",
     OPTION_ONCE},
    {"interval", "TIME", "Run this often, such as every 6h (default: 1d).", OPTION_ONCE},
    {"jitter", "TIME", "Start a run up to this much earlier or later (default: a tenth of the interval).",
     OPTION_ONCE},
    {"quiet-hours", "WHEN", "Start no run in these hours, such as 'Mon-Fri 08:00-18:00'; may repeat.",
     OPTION_REPEATS},
    {"check-in", "TIME", "Contact the server this often (default: 2m).", OPTION_ONCE},
    {"retry", "TIME", "Try a busy device again after this time, which doubles up to an hour (default: 5m).",
     OPTION_ONCE},
    {"warning", "PERCENT", "Warn when a device has lost this percentage of its speed (default: 5).",
     OPTION_ONCE},
    {"critical", "PERCENT", "Fail when a device has lost this percentage of its speed (default: 20).",
     OPTION_ONCE},
    {"sensors", NULL, "Only read the sensors, and measure nothing.", OPTION_FLAG_ONLY},
    {"cached", "AGE", "Use the last check's results if they are no older than this, such as 1h.",
     OPTION_FLAG_ONLY},
    {"deadline", "SECONDS", "Give a verdict within this many seconds, even if a driver hangs.", OPTION_ONCE},
    {"expect", "COUNT", "Fail if the host has fewer devices than this.", OPTION_ONCE},
    {"for", "TIME", "Burn for this long, from 1s to 24h (default: 10m).", OPTION_FLAG_ONLY},
    {"max-temperature", "CELSIUS",
     "Pause a device's burn at this temperature (default: the device's own limit).", OPTION_ONCE},
    {"allow-burn", "TIME", "Let the server ask for burns up to this length (default: never).", OPTION_ONCE},
    {"refresh", NULL, "Fetch the baselines from the server even if the stored ones are recent.", OPTION_ONCE},
    {"spool-mib", "N", "Keep at most this many MiB of runs in the spool (default: 256).", OPTION_ONCE},
    {"server", "URL", "Reach the server at this URL (default: the one given to enroll).", OPTION_ONCE},
    {"ca-file", "FILE", "Trust only the certificates in this PEM file.", OPTION_ONCE},
    {"proxy", "URL", "Use this proxy, or none (default: from https_proxy, http_proxy and no_proxy).",
     OPTION_ONCE},
    {"offline", NULL, "Enrol without a network. You then carry the spool to 'clfleet-server import'.",
     OPTION_FLAG_ONLY},
    {"token", "TOKEN", "Enrol with this enroll or admin token.", OPTION_ONCE},
    {"token-file", "FILE", "Read the token from this file, or from standard input if it is -.",
     OPTION_FILE_OF},
    {"host", "NAME", "Enrol under this name (default: the hostname).", OPTION_ONCE},
    {"label", "KEY=VALUE,...", "Give the host these labels; may repeat.", OPTION_REPEATS},
    {"state-dir", "DIR", "Keep the key, the spool and the tuning in this folder.", OPTION_ONCE},
    CLI_COMMON_OPTIONS,
    {0},
};

#define MEASURING                                                                                            \
    "device", "only", "profile", "benchmark", "benchmark-dir", "timeout", "force", "lock-file", "sysroot",   \
        "kubelet-socket"
#define UPLINK "server", "ca-file", "proxy", "state-dir"

static const Command COMMANDS[] = {
    {"devices",
     "List the OpenCL devices.",
     "--json",
     {"json", "timeout", "state-dir"},
     .run = command_devices},
    {"run",
     "Measure the devices, and upload the results if the host is enrolled.",
     "--device gpu --only 'memory.*'",
     {MEASURING, "json", "no-upload", "retune", "buffer-mib", "together", "wait", "spool-mib", UPLINK},
     .run = command_run},
    {"burn",
     "Hold all devices at full load, verify what they compute, and give a verdict.",
     "--for 10m --device gpu",
     {MEASURING, "for", "max-temperature", "expect", "warning", "critical", "json", "no-upload", "retune",
      "buffer-mib", "together", "wait", "spool-mib", UPLINK},
     .run_for_code = command_burn},
    {"enroll",
     "Create this host's key and register it with a server.",
     "--server http://fleet.example.org:8470 --token TOKEN --label rack=b4",
     {"token", "token-file", "host", "label", "offline", "sysroot", UPLINK},
     .run = command_enroll},
    {"daemon",
     "Measure on a schedule, after a change of driver, and when the server asks.",
     "--interval 12h --quiet-hours 'Mon-Fri 08:00-18:00'",
     {MEASURING, "interval", "jitter", "quiet-hours", "check-in", "retry", "allow-burn", "max-temperature",
      "spool-mib", UPLINK},
     .run = command_daemon},
    {"check",
     "Say in one line and a Nagios exit code whether this node may take a job.",
     "--device gpu --expect 8 --deadline 20",
     {MEASURING, "sensors", "cached", "deadline", "expect", "warning", "critical", "refresh", "wait", UPLINK},
     .run_for_code = command_check},
    {"status",
     "Show the enrolment, the last and the next run, the spool and the last error.",
     "--json",
     {"json", "state-dir"},
     .run = command_status},
    {"flush",
     "Upload the runs that wait in the spool.",
     "--state-dir /var/lib/clfleet/agent",
     {UPLINK},
     .run = command_flush},
    {"rotate-key",
     "Replace this host's key, and keep its name and history.",
     "--state-dir /var/lib/clfleet/agent",
     {UPLINK},
     .run = command_rotate_key},
    {0},
};

static int run_command(int argc, char **argv) {
    static const Program AGENT = {"agent", "Measures this machine's OpenCL devices for a clfleet server.",
                                  OPTIONS, COMMANDS};
    return cli_main(&AGENT, argc, argv);
}

int main(int argc, char **argv) {
    if (argc > 1 && text_equal(argv[1], WORKER_COMMAND))
        return worker_main();
    if (argc > 1 && text_equal(argv[1], SENSOR_COMMAND))
        return reader_main();
    if (argc > 1 && text_equal(argv[1], KEEPER_COMMAND))
        return commanding_keeper_main(argv + 2);
    if (argc > 1 && text_equal(argv[1], "daemon"))
        return stop_under_service_manager(run_command, argc, argv);
    return run_command(argc, argv);
}
