/* A file of results that comes through the API, as text. */
#pragma once

#include "server/admin/act.h"

/* It returns once the file is stored. Analysis follows. */
Act upload_import;

/* Removes what the import of that id added, and returns once the findings show it. */
Act upload_undo;
