#include <stdio.h>

#include "agent/parent/commands/commands.h"
#include "agent/parent/upload/uplink.h"

static bool rotate(Uplink *uplink, Error *error) {
    if (!uplink_rotate_key(uplink, error))
        return state_has_next_key(uplink->folder) &&
               fail_within(error,
                           "the change of key is not finished; the next contact with the server tries again");
    printf("%s has a new key: %s\n", uplink->enrolment.host, signing_seal(&uplink->keys, "", 0).key);
    return true;
}

bool command_rotate_key(const Settings *settings, Error *error) {
    return uplink_use(settings, rotate, error);
}
