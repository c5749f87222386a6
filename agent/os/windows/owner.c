#include "agent/os/owner.h"

#include "common/os/windows/access.h"

/* Any user may make a folder in ProgramData before the agent does, and could then change its key and its
 * server. The folder is made here, so that it is private from the start. */
bool owner_assume(const char *folder, Error *error) {
    Error shows_when_writing;
    return (!folder_create(folder, &shows_when_writing) || access_has_trusted_owner(folder)) ||
           fail(error,
                "%s belongs to another user; use an administrator's prompt, remove it, or give a folder of "
                "your own with --state-dir",
                folder);
}
