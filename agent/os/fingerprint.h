/* Tells cheaply, and without loading a driver, that the drivers or the devices may have changed. */
#pragma once

#include "common/documents/signing.h"

Digest fingerprint_take(const char *root);
