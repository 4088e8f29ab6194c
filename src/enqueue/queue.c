/* SPDX-License-Identifier: BSD-3-Clause */
/* Launches the kernels of enqueued messages. The stream itself copies between device memory and
 * staging, before a send and after a wait. Once the enqueue calls have returned, a transfer
 * therefore needs no CUDA call on the host. */
#include "enqueue/queue.h"

#include "base/util.h"
#include "enqueue/helper.h"
#include "kernels.h"

/* A work item's warp copies up to this many bytes itself, which is faster than two more
 * launches. */
#define SMALL_MOVE (2 * PARTIX_PIECE)

int queue_open(struct queue *queue, struct command_queue *commands, bool new_graph, void *where)
{
    *queue = (struct queue){.commands = commands, .in_graph = new_graph};
    if (new_graph) {
        int error = gpu_calls.begin_graph(commands->gpu, &queue->stream);
        queue->graph = error ? NULL : where;
        return error;
    }
    queue->stream = *(struct CUstream_st **)where;
    return gpu_calls.capturing(commands->gpu, queue->stream, &queue->in_graph);
}

void queue_close(struct queue *queue, bool succeeded)
{
    if (queue->graph)
        gpu_calls.end_graph(queue->commands->gpu, succeeded ? queue->graph : NULL);
}

static int launch_move(struct gpu *gpu, struct CUstream_st *stream, struct move move)
{
    uint64_t warps = min_u64(PCIE_WARPS, round_up(move.bytes, PARTIX_PIECE) / PARTIX_PIECE);
    unsigned blocks[2] = {(unsigned)round_up(warps, KERNEL_WARPS) / KERNEL_WARPS, 1};
    return move.bytes ? gpu_calls.launch(gpu, GPU_MOVE, stream, blocks, &move) : 0;
}

static bool has_large_move(const struct work_item *item)
{
    return item->move.bytes > SMALL_MOVE;
}

/* A large move has a kernel of its own, which splits its work item in two. Launches the steps that
 * come `before` the large moves, or those after them. A work item without a large move runs
 * entirely in the first launch. */
static int launch_steps(const struct queue *queue, int count, const struct work_item items[],
                        bool before)
{
    struct work_batch batch = {queue->commands->ring, queue->commands->counters, .count = 0};
    for (int i = 0; i < count; i++) {
        struct work_item item = items[i];
        if (has_large_move(&item))
            item.steps &= before ? STEP_AWAIT_PREVIOUS | STEP_AWAIT : STEP_START | STEP_RELEASE;
        else if (!before)
            item.steps = 0;
        else if (item.move.bytes)
            item.steps |= STEP_MOVE;
        if (item.steps)
            batch.items[batch.count++] = item;
    }
    unsigned blocks[2] = {(unsigned)round_up((uint64_t)batch.count, KERNEL_WARPS) / KERNEL_WARPS,
                          1};
    return batch.count
               ? gpu_calls.launch(queue->commands->gpu, GPU_WORK, queue->stream, blocks, &batch)
               : 0;
}

static void graph_gone(void *message)
{
    helper_drop(message, HELD_BY_GRAPH);
}

/* Takes a reference to each message, and launches the work items. A stream's references are dropped
 * here only if the first launch fails. The later launches fail only if the CUDA context has
 * failed. */
static int launch_work(const struct queue *queue, int count, const struct work_item items[])
{
    struct gpu *gpu = queue->commands->gpu;
    int error = 0;
    for (int i = 0; i < count && !error; i++) {
        struct message *message = items[i].record->message;
        helper_hold(message, queue->in_graph ? HELD_BY_GRAPH : HELD_BY_STREAM);
        if (queue->in_graph)
            error = gpu_calls.tie_to_graph(gpu, queue->stream, graph_gone, message);
    }
    if (!error)
        error = launch_steps(queue, count, items, true);
    for (int i = 0; i < count && error && !queue->in_graph; i++)
        helper_drop(items[i].record->message, HELD_BY_STREAM);
    for (int i = 0; i < count && !error; i++) {
        if (has_large_move(&items[i]))
            error = launch_move(gpu, queue->stream, items[i].move);
    }
    return error ? error : launch_steps(queue, count, items, false);
}

int queue_start(const struct queue *queue, struct message *message)
{
    message->in_graph = queue->in_graph;
    struct work_item item = {.record = message->record,
                             .move = message->sends ? message->move : (struct move){.bytes = 0},
                             .steps = STEP_START | (queue->in_graph ? STEP_AWAIT_PREVIOUS : 0)};
    int error = launch_move(queue->commands->gpu, queue->stream, message->layout);
    return error ? error : launch_work(queue, 1, &item);
}

int queue_wait(const struct queue *queue, int count, struct message *const messages[])
{
    struct work_item items[WORK_BATCH];
    for (int i = 0; i < count; i++) {
        const struct message *message = messages[i];
        items[i] =
            (struct work_item){.record = message->record,
                               .move = message->sends ? (struct move){.bytes = 0} : message->move,
                               .steps = STEP_AWAIT | (queue->in_graph ? 0 : STEP_RELEASE),
                               .in_graph = queue->in_graph,
                               .wants_status = message->wanted != NULL};
    }
    return launch_work(queue, count, items);
}

int queue_deliver(const struct message *message)
{
    struct gpu *gpu = message->commands->gpu;
    struct move move = {message->move.to, message->move.from,
                        partix_load(&message->record->arrived), NULL};
    if (!move.bytes)
        return 0;
    if (!move.to.layout)
        return gpu_calls.upload(gpu, move.to.base, move.from.base, move.bytes);
    int error = launch_move(gpu, gpu_calls.stream(gpu, GPU_STREAM_CATCH_UP), move);
    return error ? error : gpu_calls.drain(gpu, GPU_STREAM_CATCH_UP);
}
