/* The agent's commands. agent/main.c lists their options. */
#pragma once

#include "common/cli/settings.h"

bool command_devices(const Settings *settings, Error *error);
bool command_run(const Settings *settings, Error *error);
bool command_enroll(const Settings *settings, Error *error);
bool command_flush(const Settings *settings, Error *error);
bool command_daemon(const Settings *settings, Error *error);
bool command_status(const Settings *settings, Error *error);
bool command_rotate_key(const Settings *settings, Error *error);
int command_check(const Settings *settings, const Error *misuse);
int command_burn(const Settings *settings, const Error *misuse);
