/* Planned work: silences, which hold alerts back, and events, which may explain a finding. */
#pragma once

#include "server/admin/act.h"

Act maintenance_add_silence, maintenance_add_event;

/* Each also takes itself back. */
Act maintenance_end_silence, maintenance_remove_event;
