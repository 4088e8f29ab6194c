/* SPDX-License-Identifier: BSD-3-Clause */
#include "properties/process.h"

#include "support/test.h"

#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static bool is_listed(const struct mappings *mappings, const struct mapping *mapping)
{
    for (int i = 0; mappings && i < mappings->count; i++)
        if (mappings->items[i].inode == mapping->inode &&
            strcmp(mappings->items[i].path, mapping->path) == 0)
            return true;
    return false;
}

void process_shared_mappings(struct mappings *mappings, const struct mappings *known)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    mappings->count = 0;
    for (char line[512]; fgets(line, sizeof(line), maps);) {
        struct mapping mapping = {0};
        size_t begin, end;
        char access[5];
        CHECK(sscanf(line, "%zx-%zx %4s %*s %*s %lu %255[^\n]", &begin, &end, access,
                     &mapping.inode, mapping.path) >= 4);
        mapping.size = end - begin;
        if (access[1] == 'w' && access[3] == 's' && !is_listed(known, &mapping)) {
            CHECK(mappings->count < MAX_MAPPINGS);
            mappings->items[mappings->count++] = mapping;
        }
    }
    fclose(maps);
}

long process_memory(const char *field)
{
    FILE *rollup = fopen("/proc/self/smaps_rollup", "r");
    CHECK(rollup);
    long result = -1;
    for (char line[256]; fgets(line, sizeof(line), rollup);) {
        char name[64];
        long kibibytes;
        if (sscanf(line, "%63[^:]: %ld", name, &kibibytes) == 2 && strcmp(name, field) == 0)
            result = kibibytes * 1024;
    }
    fclose(rollup);
    CHECK_MSG(result >= 0, "the kernel does not report %s", field);
    return result;
}

bool process_can_read_peer(void)
{
    struct probe {
        pid_t pid;
        void *address;
    } own = {getpid(), &own}, all[2], copy;
    CHECK_OK(
        MPI_Allgather(&own, sizeof(own), MPI_BYTE, all, sizeof(own), MPI_BYTE, MPI_COMM_WORLD));

    struct probe peer = all[1 - test_rank];
    struct iovec to = {&copy, sizeof(copy)}, from = {peer.address, sizeof(copy)};
    int can = process_vm_readv(peer.pid, &to, 1, &from, 1, 0) == sizeof(copy), both;
    CHECK_OK(MPI_Allreduce(&can, &both, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD));
    return both;
}
