/* SPDX-License-Identifier: BSD-3-Clause */
#include "request/prequest.h"

#include "gpu/copier.h"
#include "progress/engine.h"
#include "progress/progress.h"
#include "progress/watch.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t creating = PTHREAD_MUTEX_INITIALIZER;

static struct trigger *new_trigger(struct partix_request *request, struct device *device,
                                   struct failure *failure)
{
    if (device && copier_start() != 0) {
        device_destroy(device);
        *failure = (struct failure){MPI_ERR_OTHER, "cannot start a thread for the GPU's copies"};
        return NULL;
    }
    return trigger_create(request, device);
}

bool prequest_for_payload(struct partix_request *request, struct failure *failure)
{
    struct device *device = NULL;
    if (!device_for_payload(request, &device, failure))
        return false;
    if (device)
        request->trigger = new_trigger(request, device, failure);
    request->buffer = device ? BUFFER_ON_DEVICE : BUFFER_ON_HOST;
    request->link.defers_copies = device != NULL;
    return !device || request->trigger;
}

/* Puts the request back under the engine, for good. */
static void install(struct partix_request *request, struct trigger *trigger)
{
    struct lock *guard = pair_enter(request);
    if (guard != &engine_lock)
        lock_take(&engine_lock);
    trigger_take_over(trigger);
    /* Releases [trigger] and [guard]. */
    atomic_store_explicit(&request->trigger, trigger, memory_order_release);
    atomic_store_explicit(&request->guard, &engine_lock, memory_order_release);
    watch_add(trigger);
    if (guard && guard != &engine_lock)
        lock_drop(guard);
    progress_leave();
}

/* Builds the view that kernels use, unless there is one, and offers the direct route. */
static bool add_view(struct trigger *trigger, struct failure *failure)
{
    struct device *device = trigger->device;
    if (device->view)
        return true;
    struct partix_view shared = trigger->cpu;
    shared.request = NULL;
    shared.flags = trigger->flags;
    struct partix_view *view = device_build_view(device, &shared, failure);
    if (!view)
        return false;
    struct text refusal = {0};
    struct direct_offer *offer = direct_make_offer(device, view, &refusal);
    lock_take(&engine_lock);
    device->view = view;
    direct_adopt(&trigger->direct, offer, &refusal);
    progress_leave();
    return true;
}

bool prequest_add_view(struct trigger *trigger, struct text *refusal)
{
    if (pthread_mutex_trylock(&creating) != 0)
        return false;
    struct failure failure = {MPI_ERR_NO_MEM, "out of host, pinned or device memory"};
    if (!add_view(trigger, &failure))
        text_add(refusal, "%s", failure.cause);
    pthread_mutex_unlock(&creating);
    return true;
}

static bool serve_kernels(struct trigger *trigger, struct failure *failure)
{
    if (trigger->staged && !trigger->cpu.sends && trigger_active(trigger)) {
        *failure = (struct failure){MPI_ERR_REQUEST,
                                    "the first Prequest of a receive into device memory cannot be "
                                    "created while the request is active"};
        return false;
    }
    struct graph_count *graphs = malloc(sizeof *graphs);
    if (!graphs || !add_view(trigger, failure)) {
        free(graphs);
        return false;
    }
    atomic_init(&graphs->references, 1);
    lock_take(&engine_lock);
    trigger->graphs = graphs;
    trigger->kernel_view = trigger->device->view;
    device_count_prequest(trigger->device);
    if (trigger->staged)
        trigger->request->buffer = BUFFER_FOR_KERNELS;
    progress_leave();
    return true;
}

static struct trigger *create(struct partix_request *request, bool for_cuda,
                              struct failure *failure)
{
    struct trigger *trigger = request->trigger;
    if (!trigger) {
        struct device *device = NULL;
        if (!device_for_flags(request, for_cuda, &device, failure))
            return NULL;
        trigger = new_trigger(request, device, failure);
        if (!trigger)
            return NULL;
        install(request, trigger);
    } else if (for_cuda && !trigger->device) {
        struct gpu *gpu = NULL;
        gpu_calls.current(true, &gpu);
        if (gpu) {
            *failure = (struct failure){MPI_ERR_REQUEST,
                                        "the request's first Prequest was created before CUDA was "
                                        "in use, and serves CPU threads only"};
            return NULL;
        }
    }
    return !trigger->device || trigger->kernel_view || serve_kernels(trigger, failure) ? trigger
                                                                                       : NULL;
}

struct trigger *prequest_create(struct partix_request *request, bool for_cuda,
                                struct failure *failure)
{
    *failure = (struct failure){MPI_ERR_NO_MEM, "out of host, pinned or device memory"};
    pthread_mutex_lock(&creating);
    struct trigger *trigger = create(request, for_cuda, failure);
    pthread_mutex_unlock(&creating);
    return trigger;
}

void prequest_before_free(struct trigger *trigger)
{
    if (trigger->last_marks)
        gpu_calls.outwait(trigger->device->gpu, trigger->last_marks);
    trigger->last_marks = NULL;
}
