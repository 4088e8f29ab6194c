/* SPDX-License-Identifier: BSD-3-Clause */
/* The record of a known communicator, cached on its handle as an attribute. */
#include "comm/comm.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "comm/id.h"

struct comm {
    struct comm_id id;
    _Atomic uint64_t children; /* see comm_count_child */
    atomic_long references;    /* one is the attribute's */

    /* Held while the error handler runs, so that no other thread frees the handle meanwhile.
     * Recursive, because the handler itself may free it. */
    pthread_mutex_t lock;
    MPI_Comm handle;           /* null before the first comm_acquire, and once freed */
    MPI_Errhandler errhandler; /* the handle's last handler, if the record outlived the handle */
    atomic_bool freed;         /* whether the handle was freed; readable without the lock */
    int rank;
    int peer_count;
    long requests; /* under the engine's lock */

    struct comm *next_retired;

    /* For a record that comm_begin_dup has made and on_copy has not yet attached. */
    struct comm *outer_duplicate;
    unsigned depth;
};

static int keyval = MPI_KEYVAL_INVALID;
static MPI_Group world_group;

/* A private copy of MPI_COMM_SELF. A freed communicator's error handler is called on a temporary
 * duplicate of it. */
static MPI_Comm spare;
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;

/* Unreferenced records whose error handler still has to be freed by a thread that may call MPI. */
static struct comm *_Atomic retired;

/* Records waiting for on_copy. A stack, since a user's copy callback may itself call Comm_dup. */
static _Thread_local struct comm *pending_duplicate;
static _Thread_local unsigned duplicate_depth;

static struct comm *take_pending(void)
{
    struct comm *comm = pending_duplicate;
    if (!comm || comm->depth != duplicate_depth)
        return NULL;
    pending_duplicate = comm->outer_duplicate;
    return comm;
}

static struct comm *create(struct comm_id id)
{
    struct comm *comm = malloc(sizeof *comm);
    if (!comm)
        return NULL;
    *comm = (struct comm){.id = id,
                          .references = 1,
                          .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                          .handle = MPI_COMM_NULL,
                          .errhandler = MPI_ERRHANDLER_NULL};
    return comm;
}

static int out_of_memory(const char *call)
{
    return error_code(MPI_ERR_NO_MEM, call, "no memory for partix's record of the communicator");
}

void comm_retain(struct comm *comm)
{
    atomic_fetch_add_explicit(&comm->references, 1, memory_order_relaxed);
}

void comm_count_requests(struct comm *comm, int change)
{
    comm->requests += change;
}

bool comm_is_unused(const struct comm *comm)
{
    return comm->requests == 0 && atomic_load_explicit(&comm->freed, memory_order_relaxed);
}

void comm_release(struct comm *comm)
{
    /* Releases [reference]; the last holder acquires [reference]. */
    if (!comm || atomic_fetch_sub(&comm->references, 1) > 1)
        return;
    if (comm->errhandler == MPI_ERRHANDLER_NULL) {
        free(comm);
        return;
    }
    /* Releases [retired]. */
    comm->next_retired = atomic_load_explicit(&retired, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&retired, &comm->next_retired, comm))
        continue;
}

static void free_retired(void)
{
    /* Acquires [retired]. */
    struct comm *comm = atomic_exchange(&retired, NULL);
    while (comm) {
        struct comm *next = comm->next_retired;
        PMPI_Errhandler_free(&comm->errhandler);
        free(comm);
        comm = next;
    }
}

/* A duplicate that partix did not see being made, such as one inside MPI, stays unknown. */
static int on_copy(MPI_Comm parent, int key, void *state, void *value, void *copy, int *copied)
{
    (void)parent, (void)state, (void)value;
    /* The parent may also hold an attribute from before an MPIX_Finalize. */
    struct comm *comm = key == keyval ? take_pending() : NULL;
    *copied = comm != NULL;
    *(void **)copy = comm;
    return MPI_SUCCESS;
}

static int on_delete(MPI_Comm handle, int key, void *value, void *state)
{
    (void)key, (void)state;
    struct comm *comm = value;
    MPI_Errhandler errhandler = MPI_ERRHANDLER_NULL;
    /* Acquires [reference]. */
    if (atomic_load(&comm->references) > 1)
        PMPI_Comm_get_errhandler(handle, &errhandler);

    pthread_mutex_lock(&comm->lock);
    comm->errhandler = errhandler;
    comm->handle = MPI_COMM_NULL;
    atomic_store_explicit(&comm->freed, true, memory_order_relaxed);
    pthread_mutex_unlock(&comm->lock);
    comm_release(comm);
    return MPI_SUCCESS;
}

int comm_attach(MPI_Comm handle, struct comm_id id, const char *call)
{
    struct comm *comm = create(id);
    if (!comm)
        return out_of_memory(call);
    int code = PMPI_Comm_set_attr(handle, keyval, comm);
    if (code != MPI_SUCCESS)
        comm_release(comm);
    return code;
}

int comm_begin_dup(const struct comm_id *id, const char *call)
{
    struct comm *comm = id ? create(*id) : NULL;
    duplicate_depth++;
    if (id && !comm)
        return out_of_memory(call);
    if (comm) {
        comm->depth = duplicate_depth;
        comm->outer_duplicate = pending_duplicate;
        pending_duplicate = comm;
    }
    return MPI_SUCCESS;
}

void comm_end_dup(void)
{
    comm_release(take_pending());
    duplicate_depth--;
}

int comm_start(const char *call)
{
    int code = PMPI_Comm_create_keyval(on_copy, on_delete, &keyval, NULL);
    if (code == MPI_SUCCESS)
        code = PMPI_Comm_group(MPI_COMM_WORLD, &world_group);
    if (code == MPI_SUCCESS)
        code = PMPI_Comm_split(MPI_COMM_SELF, 0, 0, &spare);
    if (code == MPI_SUCCESS)
        code = comm_attach(MPI_COMM_WORLD, comm_id_root(COMM_ROOT_WORLD), call);
    if (code == MPI_SUCCESS)
        code = comm_attach(MPI_COMM_SELF, comm_id_root(COMM_ROOT_SELF), call);
    return code;
}

void comm_stop(void)
{
    /* Open MPI never deletes MPI_COMM_WORLD's attribute, so do it here. MPI_Finalize deletes
     * MPI_COMM_SELF's itself. */
    void *record;
    int found = 0;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, keyval, &record, &found);
    if (found)
        PMPI_Comm_delete_attr(MPI_COMM_WORLD, keyval);
    free_retired();
    PMPI_Comm_free(&spare);
    PMPI_Group_free(&world_group);
    PMPI_Comm_free_keyval(&keyval);
}

static bool is_inter(MPI_Comm handle)
{
    int inter = 0;
    PMPI_Comm_test_inter(handle, &inter);
    return inter;
}

struct comm *comm_acquire(MPI_Comm handle)
{
    struct comm *comm = NULL;
    int found = 0;
    if (keyval == MPI_KEYVAL_INVALID || handle == MPI_COMM_NULL ||
        PMPI_Comm_get_attr(handle, keyval, &comm, &found) != MPI_SUCCESS || !found)
        return NULL;
    free_retired();
    comm_retain(comm);

    pthread_mutex_lock(&comm->lock);
    if (comm->handle == MPI_COMM_NULL) {
        comm->handle = handle;
        PMPI_Comm_rank(handle, &comm->rank);
        (is_inter(handle) ? PMPI_Comm_remote_size : PMPI_Comm_size)(handle, &comm->peer_count);
    }
    pthread_mutex_unlock(&comm->lock);
    return comm;
}

struct comm_id comm_id(const struct comm *comm)
{
    return comm->id;
}

int comm_rank(const struct comm *comm)
{
    return comm->rank;
}

int comm_peer_count(const struct comm *comm)
{
    return comm->peer_count;
}

uint64_t comm_count_child(struct comm *comm)
{
    return atomic_fetch_add_explicit(&comm->children, 1, memory_order_relaxed);
}

int comm_world_rank(struct comm *comm, int rank)
{
    if (comm->handle == MPI_COMM_WORLD)
        return rank;

    MPI_Group peers;
    int world_rank = MPI_UNDEFINED;
    (is_inter(comm->handle) ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm->handle, &peers);
    PMPI_Group_translate_ranks(peers, 1, &rank, world_group, &world_rank);
    PMPI_Group_free(&peers);
    return world_rank;
}

static bool group_within_world(MPI_Comm handle, int (*get_group)(MPI_Comm, MPI_Group *))
{
    MPI_Group group;
    int size = 0;
    int world_rank = 0;
    get_group(handle, &group);
    PMPI_Group_size(group, &size);
    for (int rank = 0; rank < size && world_rank != MPI_UNDEFINED; rank++)
        PMPI_Group_translate_ranks(group, 1, &rank, world_group, &world_rank);
    PMPI_Group_free(&group);
    return world_rank != MPI_UNDEFINED;
}

bool comm_within_world(MPI_Comm handle)
{
    return keyval != MPI_KEYVAL_INVALID && group_within_world(handle, PMPI_Comm_group) &&
           (!is_inter(handle) || group_within_world(handle, PMPI_Comm_remote_group));
}

bool comm_world_exists(void)
{
    int initialized = 0;
    int finalized = 0;
    PMPI_Initialized(&initialized);
    PMPI_Finalized(&finalized);
    return initialized && !finalized;
}

int comm_raise_on(MPI_Comm handle, int code)
{
    bool predefined =
        handle == MPI_COMM_NULL || handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF;
    if (predefined && !comm_world_exists()) {
        /* There is no handler to call, and the error must not go unseen. */
        char text[MPI_MAX_ERROR_STRING];
        int length = 0;
        PMPI_Error_string(code, text, &length);
        fprintf(stderr, "partix: %s\n", text);
    } else {
        PMPI_Comm_call_errhandler(handle == MPI_COMM_NULL ? MPI_COMM_SELF : handle, code);
    }
    return code;
}

static void raise_on_substitute(MPI_Errhandler errhandler, int code)
{
    MPI_Comm substitute;
    pthread_mutex_lock(&spare_lock);
    int failure = PMPI_Comm_dup(spare, &substitute);
    pthread_mutex_unlock(&spare_lock);
    if (failure != MPI_SUCCESS)
        return;
    PMPI_Comm_set_errhandler(substitute, errhandler);
    PMPI_Comm_call_errhandler(substitute, code);
    PMPI_Comm_free(&substitute);
}

int comm_raise(struct comm *comm, int code)
{
    if (!comm || keyval == MPI_KEYVAL_INVALID)
        return comm_raise_on(MPI_COMM_NULL, code);

    /* The handler may free the request that holds the caller's reference. */
    comm_retain(comm);
    pthread_mutex_lock(&comm->lock);
    if (comm->handle != MPI_COMM_NULL)
        PMPI_Comm_call_errhandler(comm->handle, code);
    else if (comm->errhandler != MPI_ERRORS_RETURN)
        raise_on_substitute(comm->errhandler, code);
    pthread_mutex_unlock(&comm->lock);
    comm_release(comm);
    return code;
}
