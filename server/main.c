#include "common/cli.h"
#include "server/commands/commands.h"

static const Option OPTIONS[] = {
    {"listen", "HOST:PORT", "where to listen (default: 127.0.0.1:8470)", false},
    {"public-read", NULL, "let anyone read without a token", false},
    {"pool-size", "N", "most connections to the database (default: 16)", false},
    {"scope", "SCOPE", "enroll, read or admin", false},
    {"database", "CONNINFO", "use this PostgreSQL database in place of a private cluster", false},
    {"data-dir", "DIR", "where the private cluster is kept", false},
    {"postgres-bin", "DIR", "the folder with initdb and pg_ctl, if it is not found", false},
    CLI_COMMON_OPTIONS,
    {0},
};

#define DATABASE_OPTIONS "database", "data-dir", "postgres-bin"

static const Command COMMANDS[] = {
    {"serve",
     "Serve the API and the dashboard until stopped.",
     "--listen 0.0.0.0:8470",
     {"listen", "public-read", "pool-size", DATABASE_OPTIONS},
     command_serve},
    {"token create",
     "Create a token and print it; it cannot be shown again.",
     "--scope enroll",
     {"scope", DATABASE_OPTIONS},
     command_token_create},
    {0},
};

int main(int argc, char **argv) {
    static const Program SERVER = {"server", "Keeps and serves the results of a fleet of clfleet agents.",
                                   OPTIONS, COMMANDS};
    return cli_main(&SERVER, argc, argv);
}
