/* SPDX-License-Identifier: BSD-3-Clause */
/* Event lists, with which Request_free waits for enqueued marks. A list has one CUDA event for each
 * stream, latest first. A completed event is reused for another stream, so the list does not grow
 * with the number of streams that a program has ever used. */
#include "context.h"

#include <stdlib.h>

struct gpu_event_list {
    struct gpu_event_list *next;
    unsigned long long stream; /* an id, since all per-thread default streams share one handle */
    CUevent event;
};

/* Never held across a driver call, which may wait for another thread's next record. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* Removes and returns the stream's entry, or else the oldest entry. NULL if the list is empty. */
static struct gpu_event_list *take(struct gpu_event_list **link, unsigned long long stream)
{
    pthread_mutex_lock(&mutex);
    while (*link && (*link)->stream != stream && (*link)->next)
        link = &(*link)->next;
    struct gpu_event_list *entry = *link;
    if (entry)
        *link = entry->next;
    pthread_mutex_unlock(&mutex);
    return entry;
}

static void put(struct gpu_event_list **events, struct gpu_event_list *entry)
{
    pthread_mutex_lock(&mutex);
    entry->next = *events;
    *events = entry;
    pthread_mutex_unlock(&mutex);
}

/* Uses gpu_enter, because another thread's capture could otherwise forbid the query. */
static bool has_passed(struct gpu *gpu, CUevent event)
{
    struct gpu_scope scope = gpu_enter(gpu);
    return gpu_leave(scope, driver.cuEventQuery(event)) == CUDA_SUCCESS;
}

static CUresult create_event(struct gpu *gpu, CUevent *event)
{
    struct gpu_scope scope = gpu_enter(gpu);
    return (CUresult)gpu_leave(scope, driver.cuEventCreate(event, CU_EVENT_DISABLE_TIMING));
}

static CUresult record(struct gpu *gpu, struct gpu_event_list **events, CUstream stream,
                       unsigned long long id)
{
    struct gpu_event_list *entry = take(events, id);
    if (entry && entry->stream != id && !has_passed(gpu, entry->event)) {
        put(events, entry);
        entry = NULL;
    }
    if (!entry) {
        entry = malloc(sizeof *entry);
        CUresult result = entry ? create_event(gpu, &entry->event) : CUDA_ERROR_OUT_OF_MEMORY;
        if (result) {
            free(entry);
            return result;
        }
    }
    entry->stream = id;
    CUresult result = driver.cuEventRecord(entry->event, stream);
    put(events, entry);
    return result;
}

int gpu_record(struct gpu *gpu, struct gpu_event_list **events, CUstream stream)
{
    unsigned long long id;
    struct gpu_scope scope = gpu_select(gpu);
    CUresult result = driver.cuStreamGetId(stream, &id);
    return gpu_leave(scope, result ? result : record(gpu, events, stream, id));
}

void gpu_wait_for_events(struct gpu *gpu, struct gpu_event_list *events)
{
    for (struct gpu_event_list *next; events; events = next) {
        if (gpu_alive(gpu)) {
            struct gpu_scope scope = gpu_enter(gpu);
            driver.cuEventSynchronize(events->event);
            gpu_leave(scope, driver.cuEventDestroy(events->event));
        }
        next = events->next;
        free(events);
    }
}
