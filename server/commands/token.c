#include <stdio.h>

#include "common/text.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/secret.h"

bool command_token_create(const Settings *settings, Error *error) {
    const char *scope = settings_get(settings, "scope");
    if (!text_equal(scope, "enroll") && !text_equal(scope, "read") && !text_equal(scope, "admin"))
        return fail_invalid(error, "--scope must be enroll, read or admin");
    Secret token = secret_new("clfleet_");
    Digest digest = secret_digest(token.text);
    Database database;
    bool ok = database_open(settings, 1, &database, error) &&
              store_execute(database.store, "create_token", PARAMETERS(digest.hex, scope), error);
    database_close(&database);
    if (ok)
        puts(token.text);
    return ok;
}
