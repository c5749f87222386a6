/* A message as each chat's incoming webhook takes it. */
#pragma once

#include "server/alerts/message.h"

/* `public_url` may be NULL. The caller owns the result. */
typedef json_t *Composer(const Message *message, const char *public_url);

Composer chats_for_slack, chats_for_mattermost, chats_for_teams;
