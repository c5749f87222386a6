#include "server/admin/actor.h"

#include <pwd.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/text.h"

/* Takes over `fields`, which are short enough to fit however they are escaped. */
static Actor actor_of(json_t *fields) {
    Actor actor = {""};
    json_dumpb(fields, actor.json, sizeof actor.json - 1, JSON_COMPACT);
    json_decref(fields);
    return actor;
}

Actor actor_of_request(long long token_id, const char *user, const char *address) {
    return actor_of(json_pack("{so* ss* ss}", "token", token_id ? json_integer(token_id) : NULL, "user", user,
                              "address", address));
}

Actor actor_of_command(void) {
    const struct passwd *account = getpwuid(getuid());
    const char *name = getenv("SUDO_USER") ? getenv("SUDO_USER") : account ? account->pw_name : "unknown";
    char user[65];
    struct utsname system = {0};
    text_store(user, name);
    uname(&system);
    return actor_of(
        json_pack("{so so}", "user", text_to_json(user), "machine", text_to_json(system.nodename)));
}

Actor actor_of_server(void) {
    return actor_of(json_pack("{sb}", "server", true));
}
