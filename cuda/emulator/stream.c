/* SPDX-License-Identifier: BSD-3-Clause */
/* Streams, each of which is a thread, and their events and graphs. */
#include "emulator.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/queue.h>

enum { QUEUE_LENGTH = 1024 };

struct operation {
    STAILQ_ENTRY(operation) entry;
    void (*run)(const void *data);
    uint64_t number; /* among those of all streams, from 1 */
    _Alignas(16) char data[];
};

STAILQ_HEAD(operations, operation);

struct CUuserObject_st {
    CUuserObject next;
    CUhostFn destroy;
    void *context;
};

/* An executable graph, and each launch of it, is one more reference. */
struct CUgraph_st {
    atomic_int references;
    struct operations operations; /* a chain */
    CUgraphNode last;
    CUuserObject objects;
};

struct CUstream_st {
    CUstream next;
    struct operations queue;
    uint64_t submitted, completed;
    uint64_t running; /* the number of the operation, or 0 */
    pthread_cond_t work, room, idle;
    CUgraph capture;
};

/* An event has passed once its stream has completed `ticket` operations. An event without a stream
 * stands for all streams, and has passed once the first `ticket` operations overall are done. */
struct CUevent_st {
    CUstream stream;
    uint64_t ticket;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static CUstream streams, default_stream; /* the list grows under the driver's lock */
static uint64_t operations;
static atomic_int captures;
static atomic_bool faulted;

static void *allocate(size_t size)
{
    void *block = calloc(1, size);
    REQUIRE(block, "out of memory");
    return block;
}

static void *serve(void *argument)
{
    CUstream stream = argument;
    prctl(PR_SET_NAME, "emulator");
    prctl(PR_SET_TIMERSLACK, 1000UL);
    pthread_mutex_lock(&mutex);
    for (;;) {
        while (STAILQ_EMPTY(&stream->queue))
            pthread_cond_wait(&stream->work, &mutex);
        struct operation *operation = STAILQ_FIRST(&stream->queue);
        STAILQ_REMOVE_HEAD(&stream->queue, entry);
        stream->running = operation->number;
        pthread_mutex_unlock(&mutex);
        operation->run(operation->data);
        free(operation);
        pthread_mutex_lock(&mutex);
        stream->completed++;
        stream->running = 0;
        pthread_cond_broadcast(&stream->room);
        if (stream->completed == stream->submitted)
            pthread_cond_broadcast(&stream->idle);
    }
    return NULL;
}

static CUstream create(void)
{
    CUstream stream = allocate(sizeof *stream);
    *stream = (struct CUstream_st){.next = streams,
                                   .work = PTHREAD_COND_INITIALIZER,
                                   .room = PTHREAD_COND_INITIALIZER,
                                   .idle = PTHREAD_COND_INITIALIZER};
    STAILQ_INIT(&stream->queue);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, serve, stream) == 0, "cannot start a stream's thread");
    pthread_detach(thread);
    return streams = stream;
}

/* Passes through the driver's lock. The default streams wait for each other, so they are one. */
static CUstream resolve(const char *call, CUstream stream)
{
    call_begin(call, CALL_PLAIN);
    if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
        stream = default_stream = default_stream ? default_stream : create();
    call_end();
    return stream;
}

static void outwait(CUstream stream, uint64_t ticket)
{
    pthread_mutex_lock(&mutex);
    while (stream->completed < ticket)
        pthread_cond_wait(&stream->room, &mutex);
    pthread_mutex_unlock(&mutex);
}

static void drain(CUstream stream)
{
    pthread_mutex_lock(&mutex);
    for (uint64_t ticket = stream->submitted; stream->completed < ticket;)
        pthread_cond_wait(&stream->idle, &mutex);
    pthread_mutex_unlock(&mutex);
}

void streams_drain(void)
{
    for (CUstream stream = streams; stream; stream = stream->next)
        drain(stream);
}

bool streams_capturing(void)
{
    return captures > 0;
}

static struct operation *new_operation(void (*run)(const void *), size_t size)
{
    struct operation *operation = allocate(sizeof *operation + size);
    operation->run = run;
    return operation;
}

static void submit(CUstream stream, struct operation *operation)
{
    stream = resolve("a stream operation", stream);
    if (stream->capture) {
        STAILQ_INSERT_TAIL(&stream->capture->operations, operation, entry);
        return;
    }
    pthread_mutex_lock(&mutex);
    while (stream->submitted - stream->completed >= QUEUE_LENGTH)
        pthread_cond_wait(&stream->room, &mutex);
    stream->submitted++;
    operation->number = ++operations;
    STAILQ_INSERT_TAIL(&stream->queue, operation, entry);
    pthread_mutex_unlock(&mutex);
    pthread_cond_signal(&stream->work);
}

void stream_submit(CUstream stream, void (*run)(const void *data), const void *data, size_t size)
{
    struct operation *operation = new_operation(run, size);
    memcpy(operation->data, data, size);
    submit(stream, operation);
}

struct queued_launch {
    struct launch launch;
    _Alignas(16) char arguments[];
};

static void run_launch(const void *data)
{
    if (!faulted)
        grid_run(&((const struct queued_launch *)data)->launch);
}

static struct operation *new_launch(const struct launch *launch)
{
    struct operation *operation =
        new_operation(run_launch, sizeof(struct queued_launch) + launch->size);
    struct queued_launch *queued = (struct queued_launch *)operation->data;
    queued->launch = *launch;
    queued->launch.arguments = memcpy(queued->arguments, launch->arguments, launch->size);
    return operation;
}

void stream_launch(CUstream stream, const struct launch *launch)
{
    submit(stream, new_launch(launch));
}

void emulator_fault(void)
{
    faulted = true;
}

CUresult cuStreamGetId(CUstream hStream, unsigned long long *streamId)
{
    *streamId = (uintptr_t)resolve(__func__, hStream);
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream hStream)
{
    CUstream stream = resolve(__func__, hStream);
    pthread_mutex_lock(&mutex);
    bool idle = stream->completed == stream->submitted;
    pthread_mutex_unlock(&mutex);
    return faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : idle ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamCreateWithPriority(CUstream *phStream, unsigned flags, int priority)
{
    REQUIRE(flags == CU_STREAM_NON_BLOCKING && priority == 0, "this stream is not modelled");
    call_begin(__func__, CALL_PLAIN);
    *phStream = create();
    call_end();
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    CUstream stream = resolve(__func__, hStream);
    REQUIRE(!stream->capture, "a stream is synchronised during its capture");
    drain(stream);
    return CUDA_SUCCESS;
}

/* ---- Events ---- */

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    REQUIRE(Flags & CU_EVENT_DISABLE_TIMING, "timing is not modelled");
    call_begin(__func__, CALL_PLAIN);
    *phEvent = allocate(sizeof **phEvent);
    call_end();
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    CUstream stream = resolve(__func__, hStream);
    REQUIRE(!stream->capture, "captured events are not modelled");
    pthread_mutex_lock(&mutex);
    *hEvent = (struct CUevent_st){stream, stream->submitted};
    pthread_mutex_unlock(&mutex);
    return CUDA_SUCCESS;
}

CUresult cuCtxRecordEvent(CUcontext hCtx, CUevent hEvent)
{
    REQUIRE(hCtx && !streams_capturing(), "%s invalidates a capture", __func__);
    pthread_mutex_lock(&mutex);
    *hEvent = (struct CUevent_st){NULL, operations};
    pthread_mutex_unlock(&mutex);
    return CUDA_SUCCESS;
}

static bool all_have_passed(uint64_t ticket)
{
    for (CUstream stream = streams; stream; stream = stream->next) {
        const struct operation *next = STAILQ_FIRST(&stream->queue);
        if ((stream->running && stream->running <= ticket) || (next && next->number <= ticket))
            return false;
    }
    return true;
}

CUresult cuEventQuery(CUevent hEvent)
{
    call_begin(__func__, CALL_QUERYING);
    pthread_mutex_lock(&mutex);
    bool passed = hEvent->stream ? hEvent->stream->completed >= hEvent->ticket
                                 : all_have_passed(hEvent->ticket);
    pthread_mutex_unlock(&mutex);
    call_end();
    return passed ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    if (hEvent->stream)
        outwait(resolve(__func__, hEvent->stream), hEvent->ticket);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    free(hEvent);
    return CUDA_SUCCESS;
}

/* ---- Graphs ---- */

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags)
{
    CUgraph graph = *phGraph = allocate(sizeof *graph);
    graph->references = 1;
    STAILQ_INIT(&graph->operations);
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUgraphNode append(CUgraph graph, const CUgraphNode *after, size_t count,
                          struct operation *operation)
{
    REQUIRE(graph->last ? count == 1 && *after == graph->last : count == 0,
            "only a chain of nodes is modelled");
    STAILQ_INSERT_TAIL(&graph->operations, operation, entry);
    return graph->last = (CUgraphNode)operation;
}

void graph_add_launch(CUgraph graph, const CUgraphNode *after, size_t count,
                      const struct launch *launch, CUgraphNode *node)
{
    *node = append(graph, after, count, new_launch(launch));
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode)
{
    REQUIRE(hStream && hStream != CU_STREAM_LEGACY, "the legacy stream cannot be captured");
    REQUIRE(mode != CU_STREAM_CAPTURE_MODE_RELAXED, "relaxed capture is not modelled");
    cuGraphCreate(&resolve(__func__, hStream)->capture, 0);
    captures++;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph)
{
    CUstream stream = resolve(__func__, hStream);
    REQUIRE(stream->capture, "no capture to end");
    *phGraph = stream->capture;
    stream->capture = NULL;
    captures--;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus)
{
    *captureStatus = resolve(__func__, hStream)->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                         : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo(CUstream hStream, CUstreamCaptureStatus *captureStatus_out,
                                cuuint64_t *id_out, CUgraph *graph_out,
                                const CUgraphNode **dependencies_out,
#if CUDA_VERSION >= 13000
                                __attribute__((unused)) const CUgraphEdgeData **edgeData_out,
#endif
                                size_t *numDependencies_out)
{
    REQUIRE(!id_out && !dependencies_out && !numDependencies_out, "nodes are not modelled");
    *graph_out = resolve(__func__, hStream)->capture;
    return cuStreamIsCapturing(hStream, captureStatus_out);
}

CUresult cuUserObjectCreate(CUuserObject *object_out, void *ptr, CUhostFn destroy,
                            unsigned initialRefcount, unsigned flags)
{
    REQUIRE(initialRefcount == 1 && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC,
            "this user object is not modelled");
    *object_out = allocate(sizeof **object_out);
    **object_out = (struct CUuserObject_st){NULL, destroy, ptr};
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned count)
{
    REQUIRE(count == 1, "a user object has one reference");
    object->destroy(object->context);
    free(object);
    return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags)
{
    REQUIRE(count == 1 && flags == CU_GRAPH_USER_OBJECT_MOVE, "a user object has one reference");
    object->next = graph->objects;
    graph->objects = object;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph hGraph)
{
    if (--hGraph->references > 0)
        return CUDA_SUCCESS;
    for (struct operation *operation; (operation = STAILQ_FIRST(&hGraph->operations));) {
        STAILQ_REMOVE_HEAD(&hGraph->operations, entry);
        free(operation);
    }
    for (CUuserObject object; (object = hGraph->objects);) {
        hGraph->objects = object->next;
        cuUserObjectRelease(object, 1);
    }
    free(hGraph);
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags)
{
    REQUIRE(!flags, "graph flags are not modelled");
    hGraph->references++;
    *phGraphExec = (CUgraphExec)hGraph;
    return CUDA_SUCCESS;
}

static void run_nodes(const void *data)
{
    CUgraph graph = *(const CUgraph *)data;
    const struct operation *operation;
    STAILQ_FOREACH(operation, &graph->operations, entry)
    operation->run(operation->data);
}

static void run_graph(const void *data)
{
    run_nodes(data);
    cuGraphDestroy(*(const CUgraph *)data);
}

static void drop_child(void *child)
{
    cuGraphDestroy(child);
}

/* The parent holds a reference in place of a clone. */
CUresult cuGraphAddChildGraphNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                                  const CUgraphNode *dependencies, size_t numDependencies,
                                  CUgraph childGraph)
{
    CUuserObject reference;
    struct operation *operation = new_operation(run_nodes, sizeof(CUgraph));
    memcpy(operation->data, &childGraph, sizeof(CUgraph));
    childGraph->references++;
    *phGraphNode = append(hGraph, dependencies, numDependencies, operation);
    cuUserObjectCreate(&reference, childGraph, drop_child, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    return cuGraphRetainUserObject(hGraph, reference, 1, CU_GRAPH_USER_OBJECT_MOVE);
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream)
{
    CUgraph graph = (CUgraph)hGraphExec;
    graph->references++;
    stream_submit(hStream, run_graph, &graph, sizeof(CUgraph));
    return CUDA_SUCCESS;
}
