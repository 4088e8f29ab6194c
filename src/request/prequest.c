/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates flag state and views, and switches a request from host rounds to flag rounds. */
#include "request/prequest.h"

#include "gpu/worker.h"
#include "progress/engine.h"
#include "progress/thread.h"
#include "request/rounds.h"

#include <pthread.h>
#include <stdlib.h>

/* Serialises the creation of Prequests and views. It is taken before the engine's lock. */
static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;

static struct flag_state *new_flag_state(struct partix_request *request, struct device *device,
                                         struct failure *failure)
{
    if (device && gpu_worker_start() != 0) {
        device_destroy(device);
        *failure = (struct failure){MPI_ERR_OTHER, "cannot start a thread for the GPU's copies"};
        return NULL;
    }
    return flags_create(request, device);
}

bool prequest_for_payload(struct partix_request *request, struct failure *failure)
{
    struct device *device = NULL;
    if (!device_for_payload(request, &device, failure))
        return false;
    if (device) {
        request->flag_state = new_flag_state(request, device, failure);
        request->rounds = &flag_rounds;
    }
    request->buffer = device ? BUFFER_ON_DEVICE : BUFFER_ON_HOST;
    request->link.defers_copies = device != NULL;
    return !device || request->flag_state;
}

/* Switches a live request to flag rounds. Its guard is the engine's lock from then on. */
static void install(struct partix_request *request, struct flag_state *state)
{
    struct lock *guard = pair_enter(request);
    if (guard != &engine_lock)
        lock_take(&engine_lock);
    flags_take_over(state);
    /* Releases [rounds] and [guard]. */
    atomic_store_explicit(&request->flag_state, state, memory_order_release);
    atomic_store_explicit(&request->rounds, &flag_rounds, memory_order_release);
    atomic_store_explicit(&request->guard, &engine_lock, memory_order_release);
    engine_activate_flags(state);
    if (guard && guard != &engine_lock)
        lock_drop(guard);
    progress_leave();
}

/* Builds the view that kernels use, unless there is one, and offers the direct path. */
static bool add_view(struct flag_state *state, struct failure *failure)
{
    struct device *device = state->device;
    if (device->view)
        return true;
    struct partix_view shared = state->cpu;
    shared.request = NULL;
    shared.flags = state->flags;
    struct partix_view *view = device_build_view(device, &shared, failure);
    if (!view)
        return false;
    struct text refusal = {0};
    struct direct_offer *offer = direct_make_offer(device, view, &refusal);
    lock_take(&engine_lock);
    device->view = view;
    direct_adopt(&state->direct, offer, &refusal);
    progress_leave();
    return true;
}

bool prequest_add_view(struct flag_state *state, struct text *refusal)
{
    if (pthread_mutex_trylock(&creating) != 0)
        return false;
    struct failure failure = {MPI_ERR_NO_MEM, "out of host, pinned or device memory"};
    if (!add_view(state, &failure))
        text_add(refusal, "%s", failure.cause);
    pthread_mutex_unlock(&creating);
    return true;
}

/* Sets up the request's first Prequest for kernels. */
static bool serve_kernels(struct flag_state *state, struct failure *failure)
{
    if (state->staged && !state->cpu.sends && flags_active(state)) {
        *failure = (struct failure){MPI_ERR_REQUEST,
                                    "the first Prequest of a receive into device memory cannot be "
                                    "created while the request is active"};
        return false;
    }
    struct graph_count *graphs = malloc(sizeof *graphs);
    if (!graphs || !add_view(state, failure)) {
        free(graphs);
        return false;
    }
    atomic_init(&graphs->references, 1);
    lock_take(&engine_lock);
    state->graphs = graphs;
    state->kernel_view = state->device->view;
    device_count_prequest(state->device);
    if (state->staged)
        state->request->buffer = BUFFER_FOR_KERNELS;
    progress_leave();
    return true;
}

static struct flag_state *create(struct partix_request *request, bool for_cuda,
                                 struct failure *failure)
{
    struct flag_state *state = request->flag_state;
    if (!state) {
        struct device *device = NULL;
        if (!device_for_flags(request, for_cuda, &device, failure))
            return NULL;
        state = new_flag_state(request, device, failure);
        if (!state)
            return NULL;
        install(request, state);
    } else if (for_cuda && !state->device) {
        struct gpu *gpu = NULL;
        gpu_calls.current(true, &gpu);
        if (gpu) {
            *failure = (struct failure){MPI_ERR_REQUEST,
                                        "the request's first Prequest was created before CUDA was "
                                        "in use, and serves CPU threads only"};
            return NULL;
        }
    }
    return !state->device || state->kernel_view || serve_kernels(state, failure) ? state : NULL;
}

struct flag_state *prequest_create(struct partix_request *request, bool for_cuda,
                                   struct failure *failure)
{
    *failure = (struct failure){MPI_ERR_NO_MEM, "out of host, pinned or device memory"};
    pthread_mutex_lock(&creating);
    struct flag_state *state = create(request, for_cuda, failure);
    pthread_mutex_unlock(&creating);
    return state;
}

void prequest_before_free(struct flag_state *state)
{
    if (state->last_marks)
        gpu_calls.wait_for_events(state->device->gpu, state->last_marks);
    state->last_marks = NULL;
}
