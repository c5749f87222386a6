/* Who computes on an AMD GPU, as the kernel's KFD driver lists it. */
#pragma once

#include <stddef.h>

/* KFD's number for the GPU at this PCI address; NAN if it has none. */
double kfd_find(const char *root, const char *address);

/* The processes that have a queue on it. */
size_t kfd_count_users(const char *root, double id);
