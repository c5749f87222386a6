/* What an admin changes about a host. Its name is in the body, since it may hold a slash. */
#pragma once

#include "server/admin/act.h"

/* Lets one new key take the host's name within a day, or takes that back. */
Act hosts_release;

/* Ends the host's key for good. Its history stays, and so does its hold on the name. */
Act hosts_revoke;

Act hosts_rename, hosts_label, hosts_merge, hosts_unmerge;
