/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks that partix's shared segments are the owner's alone, lists them for segments.sh, and dies
 * by SIGKILL in the middle of a round. */
#include "properties/process.h"
#include "support/alone.h"
#include "support/side.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* The segments have no name, so their modes are read from the descriptors that this rank holds. */
static int check_modes(const struct mappings *segments)
{
    int checked = 0;
    DIR *descriptors = opendir("/proc/self/fd");
    CHECK(descriptors);
    for (struct dirent *entry; (entry = readdir(descriptors));) {
        struct stat file;
        if (fstatat(dirfd(descriptors), entry->d_name, &file, 0) != 0 || !S_ISREG(file.st_mode))
            continue;
        for (int i = 0; i < segments->count; i++) {
            if (segments->items[i].inode != file.st_ino)
                continue;
            CHECK_MSG((file.st_mode & 077) == 0, "%s has mode %o", segments->items[i].path,
                      file.st_mode & 0777);
            checked++;
        }
    }
    closedir(descriptors);
    return checked;
}

int main(void)
{
    static struct mappings of_mpi, of_partix;
    alone_begin();
    process_shared_mappings(&of_mpi, NULL);
    CHECK_OK(MPIX_Init());

    struct side sides[] = {side_pair(4, SIDE_TINY), side_pair(4, SIDE_LARGE)};
    test_alloc_kind(1 << 20, TEST_ALLOC_MEM);
    for (int i = 0; i < TEST_COUNT(sides); i++) {
        side_round(&sides[i], 1);
        side_start(&sides[i]);
    }

    process_shared_mappings(&of_partix, &of_mpi);
    for (int i = 0; i < of_partix.count; i++) {
        const char *path = of_partix.items[i].path;
        CHECK_MSG(strncmp(path, "/SYSV", 5) != 0, "%s is a System V segment", path);
        printf("segment %s\n", path);
    }
    CHECK(check_modes(&of_partix) > 0);
    printf("rank %d is ready to die\n", test_rank);
    fflush(stdout);
    test_barrier();
    return raise(SIGKILL);
}
