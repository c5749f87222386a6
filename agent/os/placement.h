/* Keeps a worker on the NUMA node of its device: transfers across sockets are slower. */
#pragma once

/* Does nothing without an `address` or a node, and stays within the CPUs that this process was given. */
void placement_bind(const char *root, const char *address);
