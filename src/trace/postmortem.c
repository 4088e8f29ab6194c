/* SPDX-License-Identifier: BSD-3-Clause */
#include "trace/postmortem.h"

#include "base/clock.h"
#include "trace/ring.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each request takes more bytes of the file than this. So the file's size divided by this number
 * exceeds the count of thread ids in use. */
enum { BYTES_PER_THREAD_ID = 32 };

/* The rank's end of a pipe. It closes when the rank dies, which wakes the post-mortem process. */
static int rank_pipe_end = -1;
static FILE *output;

static void close_rank_pipe_end(void)
{
    if (rank_pipe_end >= 0)
        close(rank_pipe_end);
    rank_pipe_end = -1;
}

/* Closes inherited descriptors, since peers learn of a rank's death when its sockets close. Keeps
 * stderr open, so that the launcher, which waits for the output to end, waits for this process. */
static void close_all_but_stderr_and(int kept)
{
    DIR *all = opendir("/proc/self/fd");
    for (const struct dirent *entry; all && (entry = readdir(all));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor != kept && descriptor != STDERR_FILENO && descriptor != dirfd(all))
            close(descriptor);
    }
    if (all)
        closedir(all);
}

static void store(const char *text, size_t size)
{
    (void)fwrite(text, 1, size, output);
}

/* The ranks take turns under a lock on the file, and each leaves it a complete document. */
static void append_part(const struct trace_file *file, struct chrome_part part)
{
    struct stat status;
    struct flock whole = {.l_type = F_WRLCK};
    output = fopen(file->path, "r+");
    if (!output || fcntl(fileno(output), F_SETLKW, &whole) != 0 ||
        fstat(fileno(output), &status) != 0 || status.st_ino != file->inode)
        return;
    struct clocks clocks = *part.clocks;
    clocks.last = clocks.first;
    clocks.last.local = (int64_t)clock_ns();
    part.clocks = &clocks;
    part.first = status.st_size == 0;
    part.first_thread += status.st_size / BYTES_PER_THREAD_ID;
    part.write = store;
    if (part.first)
        store(CHROME_HEAD, strlen(CHROME_HEAD));
    else
        (void)fseeko(output, -(off_t)strlen(CHROME_TAIL), SEEK_END);
    chrome_write(&part);
    store(CHROME_TAIL, strlen(CHROME_TAIL));
    (void)fclose(output);
}

_Noreturn static void await_death(int pipe_end, const struct trace_file *file,
                                  const struct chrome_part *part)
{
    close_all_but_stderr_and(pipe_end);
    char byte;
    if (read(pipe_end, &byte, 1) == 0 && ring->wants_postmortem)
        append_part(file, *part);
    _exit(EXIT_SUCCESS);
}

static void register_fork_handler(void)
{
    pthread_atfork(NULL, NULL, close_rank_pipe_end);
}

/* The post-mortem process is a grandchild in a session of its own. So the program's wait() never
 * sees it, and the signal that ends the rank's process group does not reach it. */
int postmortem_start(const struct trace_file *file, const struct chrome_part *part)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handler);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    rank_pipe_end = ends[1];
    ring->wants_postmortem = true;
    pid_t child = fork();
    if (child == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
        setsid();
        pid_t writer = fork();
        if (writer == 0)
            await_death(ends[0], file, part);
        _exit(writer < 0 ? errno : 0);
    }
    int error = child < 0 ? errno : 0, status = 0;
    close(ends[0]);
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return error ? error : WEXITSTATUS(status);
}

void postmortem_stop(void)
{
    if (ring)
        ring->wants_postmortem = false;
    close_rank_pipe_end();
}
