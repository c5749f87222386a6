/* The server's commands. server/main.c lists their options. */
#pragma once

#include "common/settings.h"

bool command_serve(const Settings *settings, Error *error);
bool command_token_create(const Settings *settings, Error *error);
