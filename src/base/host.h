/* SPDX-License-Identifier: BSD-3-Clause */
/* Facts about the host that this process runs on. */
#ifndef PARTIX_BASE_HOST_H
#define PARTIX_BASE_HOST_H

#include <stdbool.h>
#include <stdint.h>

/* Two processes whose host_id is equal byte for byte see the same process ids. `kernel` is the boot
 * id. Without /proc it is the host's name, and the namespaces are 0. */
struct host_id {
    char kernel[40];
    uint64_t pid_namespace, net_namespace, user;
};

struct host_id host_identify(void);

/* Whether the two processes run under one operating system kernel, and so share its CPUs. */
bool host_same_kernel(const struct host_id *one, const struct host_id *other);

/* Whether messages between the two have to cross a network. */
bool host_is_remote(const struct host_id *one, const struct host_id *other);

/* Whether the host has an adapter for a network such as Slingshot, Omni-Path or InfiniBand. */
bool host_has_fabric(void);

#endif
