/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/host.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct host_id host_identify(void)
{
    struct host_id id = {.user = geteuid()};
    struct stat pids, net;
    FILE *boot = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (boot && fgets(id.kernel, sizeof id.kernel, boot) && stat("/proc/self/ns/pid", &pids) == 0 &&
        stat("/proc/self/ns/net", &net) == 0) {
        id.pid_namespace = pids.st_ino;
        id.net_namespace = net.st_ino;
    } else {
        gethostname(id.kernel, sizeof id.kernel);
    }
    if (boot)
        (void)fclose(boot);
    return id;
}

bool host_same_kernel(const struct host_id *one, const struct host_id *other)
{
    return memcmp(one->kernel, other->kernel, sizeof one->kernel) == 0;
}

bool host_is_remote(const struct host_id *one, const struct host_id *other)
{
    return !host_same_kernel(one, other) || one->net_namespace != other->net_namespace;
}

bool host_has_fabric(void)
{
    glob_t found;
    bool any = glob("/{dev/cxi*,sys/class/cxi/*,sys/class/infiniband/*}", GLOB_BRACE | GLOB_NOSORT,
                    NULL, &found) == 0;
    if (any)
        globfree(&found);
    return any;
}
