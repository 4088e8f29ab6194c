/* SPDX-License-Identifier: BSD-3-Clause */
#include "trace/trace.h"

#include "trace/chrome.h"
#include "trace/postmortem.h"
#include "trace/ring.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define TAG 1

static MPI_Comm comm;
static int rank, ranks, writer;
static char host[MPI_MAX_PROCESSOR_NAME];
static struct clocks clocks;

/* Used only on the rank that writes the file. */
static FILE *file;
static char shown_path[112];
static int first_error;

/* Keeps the path for error messages: on one line, and only the end of a long one. */
static void keep_path(const char *path)
{
    size_t length = strlen(path), room = sizeof shown_path - sizeof "...";
    (void)snprintf(shown_path, sizeof shown_path, "%s%s", length > room ? "..." : "",
                   path + (length > room ? length - room : 0));
    for (char *at = shown_path; *at; at++)
        *at = iscntrl((unsigned char)*at) ? '?' : *at;
}

/* If partix starts again in this process, the name gets a number, to keep the earlier trace. */
static FILE *create_file(const char *path, struct trace_file *created)
{
    static unsigned starts;
    char numbered[PATH_MAX + sizeof ".4294967295"];
    struct stat earlier;
    if (++starts > 1 && stat(path, &earlier) == 0 && S_ISREG(earlier.st_mode)) {
        (void)snprintf(numbered, sizeof numbered, "%s.%u", path, starts);
        path = numbered;
    }
    keep_path(path);
    FILE *opened = fopen(path, "we");
    struct stat status;
    if (opened && fstat(fileno(opened), &status) == 0 && S_ISREG(status.st_mode) &&
        realpath(path, created->path))
        created->inode = status.st_ino;
    return opened;
}

void trace_open(MPI_Comm world, int writing_rank, const char *path, char *cause, size_t size)
{
    comm = world;
    writer = writing_rank;
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &ranks);
    clocks = clocks_begin(comm);
    struct trace_file created = {0};
    if (!ring_open()) {
        (void)snprintf(cause, size, "out of memory for PARTIX_TRACE");
    } else if (rank == writer) {
        first_error = 0;
        file = create_file(path, &created);
        if (!file)
            (void)snprintf(cause, size, "PARTIX_TRACE: rank %d cannot write '%s': %s", rank,
                           shown_path, strerror(errno));
    }

    int length;
    PMPI_Get_processor_name(host, &length);
    PMPI_Bcast(&created, sizeof created, MPI_BYTE, writer, comm);
    struct chrome_part part = {
        .rank = rank, .host = host, .first_thread = ranks + 1, .clocks = &clocks};
    int error = ring && created.inode ? postmortem_start(&created, &part) : 0;
    if (error)
        (void)snprintf(cause, size, "PARTIX_TRACE: rank %d cannot start a process: %s", rank,
                       strerror(error));
}

static void store(const char *text, size_t size)
{
    if (!first_error && fwrite(text, 1, size, file) != size)
        first_error = errno;
}

/* Synchronous, so that the writer never holds more than a chunk or two. */
static void send_chunk(const char *text, size_t size)
{
    PMPI_Ssend(text, (int)size, MPI_CHAR, writer, TAG, comm);
}

static void send_part(struct chrome_part *part)
{
    bool wanted;
    PMPI_Recv(&wanted, 1, MPI_C_BOOL, writer, TAG, comm, MPI_STATUS_IGNORE);
    part->write = send_chunk;
    if (wanted)
        chrome_write(part);
    send_chunk("", 0);
}

static void fetch_part(int source)
{
    static char text[CHROME_CHUNK];
    bool wanted = !first_error;
    PMPI_Send(&wanted, 1, MPI_C_BOOL, source, TAG, comm);
    for (int size = 1; size > 0;) {
        MPI_Status status;
        PMPI_Recv(text, sizeof text, MPI_CHAR, source, TAG, comm, &status);
        PMPI_Get_count(&status, MPI_CHAR, &size);
        store(text, (size_t)size);
    }
}

static void write_file(struct chrome_part *own)
{
    own->write = store;
    store(CHROME_HEAD, strlen(CHROME_HEAD));
    for (int source = 0; source < ranks; source++) {
        if (source == rank)
            chrome_write(own);
        else
            fetch_part(source);
    }
    store(CHROME_TAIL, strlen(CHROME_TAIL));
    if (fclose(file) != 0 && !first_error)
        first_error = errno;
    file = NULL;
    if (first_error)
        (void)fprintf(stderr, "partix: rank %d: the trace '%s' is incomplete: %s\n", rank,
                      shown_path, strerror(first_error));
}

void trace_write(void)
{
    if (!ring)
        return;
    clocks_end(&clocks, comm);
    int64_t subjects = ring->subjects_used, through;
    PMPI_Scan(&subjects, &through, 1, MPI_INT64_T, MPI_SUM, comm);
    postmortem_stop();

    /* Ids up to `ranks` are process ids, so thread ids begin above them. */
    struct chrome_part part = {rank,    rank == 0, host, ranks + 1 + through - subjects,
                               &clocks, NULL};
    (rank == writer ? write_file : send_part)(&part);
}

void trace_close(void)
{
    if (file)
        (void)fclose(file);
    file = NULL;
    postmortem_stop();
    ring_close();
}
