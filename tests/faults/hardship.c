/* SPDX-License-Identifier: BSD-3-Clause */
#include "faults/hardship.h"

#include "support/test.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* ---- System calls ---- */

static void need_seccomp(void)
{
    unsigned action = SECCOMP_RET_ERRNO;
    if (syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) != 0)
        test_skip("the kernel has no seccomp filters");
    CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
}

/* On all threads. */
static void refuse(unsigned call)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {TEST_COUNT(code), code};
    CHECK_EQ(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program), 0);
    CHECK(syscall(call, 0, 0, 0, 0, 0, 0) == -1 && errno == EPERM);
}

static void refuse_writev(void)
{
    refuse(SYS_process_vm_writev);
}

static void refuse_copies(void)
{
    refuse(SYS_process_vm_readv);
    refuse_writev();
}

static void refuse_memfd(void)
{
    refuse(SYS_memfd_create);
}

/* ---- /dev/shm ---- */

static void need_own_mounts(void)
{
    if (unshare(CLONE_NEWNS) != 0 || mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        test_skip("no privilege to make a mount namespace");
}

/* The MPI library keeps what it has in the file system beneath. */
static void shrink_shm(void)
{
    CHECK_EQ(mount("tmpfs", "/dev/shm", "tmpfs", 0, "size=64k"), 0);
}

static void fill_shm(void)
{
    shrink_shm();
    static const char page[4096];
    int filler = creat("/dev/shm/filler", 0600);
    while (write(filler, page, sizeof(page)) > 0)
        continue;
    CHECK_EQ(errno, ENOSPC);
    CHECK_EQ(close(filler), 0);
}

static void restore_shm(void)
{
    CHECK_EQ(umount2("/dev/shm", MNT_DETACH), 0);
}

/* ---- Limits ---- */

static int limited;
static struct rlimit original;

static void limit(int resource, rlim_t value)
{
    limited = resource;
    CHECK_EQ(getrlimit(resource, &original), 0);
    CHECK_EQ(setrlimit(resource, &(struct rlimit){value, original.rlim_max}), 0);
}

static void restore_limit(void)
{
    CHECK_EQ(setrlimit(limited, &original), 0);
}

static void use_up_descriptors(void)
{
    int lowest_free = dup(STDERR_FILENO);
    CHECK_EQ(close(lowest_free), 0);
    limit(RLIMIT_NOFILE, (rlim_t)lowest_free);
    CHECK(dup(STDERR_FILENO) == -1 && errno == EMFILE);
}

/* Room for the test's own buffers, but not for their staging too. */
static void limit_address_space(void)
{
    enum { SPARE = 5 << 20 };
    char pages[64] = "";
    int statm = open("/proc/self/statm", O_RDONLY);
    CHECK(read(statm, pages, sizeof(pages) - 1) > 0);
    CHECK_EQ(close(statm), 0);
    limit(RLIMIT_AS, strtoul(pages, NULL, 10) * (rlim_t)getpagesize() + SPARE);
    CHECK(mmap(NULL, 2 * (size_t)SPARE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
          MAP_FAILED);
}

static void limit_file_size(void)
{
    limit(RLIMIT_FSIZE, 100 << 10);
}

const struct hardship *hardship_named(const char *name)
{
    static const struct hardship hardships[] = {
        {"no-copies", need_seccomp, refuse_copies, NULL, true},
        {"no-writev", need_seccomp, refuse_writev, NULL, false},
        {"no-memfd", need_seccomp, refuse_memfd, NULL, false},
        {"tiny-shm", need_own_mounts, shrink_shm, restore_shm, false},
        {"full-shm", need_own_mounts, fill_shm, restore_shm, false},
        {"descriptors", NULL, use_up_descriptors, restore_limit, false},
        {"address-space", NULL, limit_address_space, restore_limit, false},
        {"file-size", NULL, limit_file_size, restore_limit, false},
    };
    for (int i = 0; i < TEST_COUNT(hardships); i++)
        if (strcmp(hardships[i].name, name) == 0)
            return &hardships[i];
    FAIL("no hardship is named %s", name);
}
