/* A file of results that comes through the API, as text. */
#pragma once

#include "server/admin/act.h"

/* It returns once the file is stored. Analysis follows. */
Act upload_import;
