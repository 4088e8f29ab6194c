/* SPDX-License-Identifier: BSD-3-Clause */
/* Allocates a request's staging and device memory, and queues and issues its GPU operations. */
#include "gpu/device.h"

#include "base/util.h"
#include "kernels.h"
#include "pair/route_report.h"
#include "probe.h"
#include "transport/transport.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PART_LEAST (512 * KIB)   /* a partition is not split into parts smaller than this */
#define PARTS_MOST 64            /* per partition */
#define GPU_OP_MOST (2 * MIB)    /* per copy, since none of it is sent until all has been copied */
#define GPU_OP_WORTH (256 * KIB) /* a smaller copy waits, and grows, while another is in flight */
#define PITCH_MOST INT32_MAX     /* the largest stride of a two-dimensional copy, in bytes */
#define CATCH_UP_BLOCKS 128      /* the most thread blocks of a catch-up kernel */

static uint64_t prequests;  /* requests with a Prequest for kernels; under the engine's lock */
static atomic_long waiters; /* see device_count_waiters */

void device_count_waiters(int change)
{
    /* Orders nothing but itself: either a step of the direct path sees the count, or the caller's
     * direct_setup_await sees that step. */
    atomic_fetch_add(&waiters, change);
}

bool device_has_waiters(void)
{
    return waiters > 0;
}

void device_count_prequest(struct device *device)
{
    device->has_prequest = true;
    prequests++;
}

char *device_for_ucx(struct device *device)
{
    const struct link *link = &device->request->link;
    if (link->route != &network_route || !link->network.may_use_device || !link->network.rendezvous)
        return NULL;
    if (prequests || device_has_waiters()) {
        if (!device->reported_staging)
            report_route_change(
                device->request,
                "through staging, not by UCX's CUDA transports (kernels on rank %d may be "
                "waiting for a request)",
                transport.rank);
        device->reported_staging = true;
        return NULL;
    }
    transport.ignore_captures = gpu_calls.ignore_captures;
    transport.restore_captures = gpu_calls.restore_captures;
    return device->payload.base;
}

bool device_failure(struct failure *failure, const char *what, int error)
{
    failure->error_class = MPI_ERR_OTHER;
    (void)snprintf(failure->cause, sizeof failure->cause, "CUDA could not %s: %s", what,
                   gpu_calls.explain(error));
    return false;
}

static struct device *new_device(struct partix_request *request, struct gpu *gpu)
{
    struct device *device = malloc(sizeof *device);
    struct completions *completions =
        device ? gpu_calls.allocate_pinned(gpu, sizeof *completions) : NULL;
    if (!completions) {
        free(device);
        return NULL;
    }
    *completions = (struct completions){0};
    *device =
        (struct device){.gpu = gpu, .request = request, .split = 1, .completions = completions};
    return device;
}

/* The most parts, within the limits, that evenly divide a partition of `unit` bytes. */
static int choose_split(uint64_t unit, int partitions)
{
    uint64_t split =
        min_u64(min_u64(unit / PART_LEAST, PARTS_MOST), (uint64_t)(INT_MAX / partitions));
    while (split > 1 && unit % split)
        split--;
    return (int)max_u64(split, 1);
}

bool device_for_payload(struct partix_request *request, struct device **result,
                        struct failure *failure)
{
    struct link *link = &request->link;
    const struct partix_layout *layout = link->buffer.layout;
    struct gpu *gpu = NULL;
    int error = link->bytes && !request->no_peer
                    ? gpu_calls.of_pointer(link->buffer.base + (layout ? layout->low : 0), &gpu)
                    : 0;
    if (!gpu)
        return !error || device_failure(failure, "use the buffer's device", error);

    error = gpu_calls.finish_copies(gpu, link->buffer.base + (layout ? layout->low : 0),
                                    layout ? (uint64_t)(layout->high - layout->low) : link->bytes);
    if (error)
        return device_failure(failure, "order copies to the buffer", error);

    struct device *device = new_device(request, gpu);
    if (!device)
        return false;
    device->staging = gpu_calls.allocate_pinned(gpu, link->bytes);
    if (!device->staging) {
        device_destroy(device);
        *failure = (struct failure){MPI_ERR_NO_MEM, "out of pinned memory to stage the buffer"};
        return false;
    }
    /* Memory that can be exported is plain cudaMalloc memory, which every UCX transport knows. */
    struct gpu_export unused;
    link->network.may_use_device =
        transport.traits.moves_cuda && settings.gpu_direct && !layout &&
        !gpu_calls.export_memory(gpu, link->buffer.base, link->bytes, &unused);
    device->payload = link->buffer;
    device->split = choose_split(link->bytes / (uint64_t)request->partitions, request->partitions);
    link->buffer = (struct partix_buffer){device->staging, NULL};
    *(link->sends ? &link->send_partitions : &link->receive_partitions) *= device->split;
    *result = device;
    return true;
}

bool device_for_flags(struct partix_request *request, bool initialise, struct device **device,
                      struct failure *failure)
{
    struct gpu *gpu = NULL;
    int error = gpu_calls.current(initialise, &gpu);
    if (!gpu)
        return !error || device_failure(failure, "use the current device", error);
    *device = new_device(request, gpu);
    return *device != NULL;
}

void device_destroy(struct device *device)
{
    prequests -= device->has_prequest;
    gpu_calls.release(device->gpu, device->view);
    gpu_calls.release_pinned(device->gpu, device->staging);
    gpu_calls.release_pinned(device->gpu, device->completions);
    gpu_calls.release_pinned(device->gpu, device->marks);
    ranges_free(&device->waiting);
    ranges_free(&device->issued);
    free(device);
}

/* A request's block of device memory. `words` holds words_each() arrays of one word per partition,
 * which lay_out assigns, and then the payload's layout if it has one. */
struct block {
    struct partix_block head;
    uint64_t probe;
    uint64_t words[];
};

static uint64_t words_each(const struct device *device)
{
    return device->staging && device->request->link.sends ? 8 : 5;
}

static uint64_t pieces_each(const struct partix_request *request)
{
    uint64_t unit = request->link.bytes / (uint64_t)request->partitions;
    return max_u64(1, round_up(unit, PARTIX_PIECE) / PARTIX_PIECE);
}

/* Whether every piece of every partition can be numbered in a kernel's task word. */
static bool tasks_fit(const struct partix_request *request)
{
    return (uint64_t)request->partitions << log2_up(pieces_each(request)) <= PARTIX_MAX_TASKS;
}

/* Returns the kernels' view for a block at the device address `block`, which is not accessed. */
static struct partix_view lay_out(struct device *device, const struct partix_view *shared,
                                  struct block *block)
{
    uint64_t count = (uint64_t)shared->partitions;
    struct partix_view view = *shared;
    view.counters = &block->head.counters;
    device->probe = &block->probe;
    view.marked = block->words;
    view.contributed = block->words + count;
    view.offered = block->words + 4 * count;
    view.copies = device->staging != NULL;
    if (view.copies && view.sends) {
        device->handed = block->words + 5 * count;
        device->direct_claimed = block->words + 6 * count;
        device->direct_copied = block->words + 7 * count;
    }

    struct partix_buffer payload = {device->payload.base, NULL}, staging = {device->staging, NULL};
    if (device->payload.layout)
        payload.layout = (const struct partix_layout *)(block->words + words_each(device) * count);
    uint64_t unit = device->request->link.bytes / count, pieces = pieces_each(device->request);
    view.staging =
        (struct partix_job){.to = view.sends ? staging : payload,
                            .from = view.sends ? payload : staging,
                            .unit = unit,
                            .pieces = pieces,
                            .claimed = block->words + 2 * count,
                            .copied = block->words + 3 * count,
                            .done = &block->head.counters.done,
                            .flags = view.sends ? view.flags : NULL,
                            .reports = view.control->copy_status.reports,
                            .partitions = view.partitions,
                            .shift = log2_up(max_u64(pieces + PARTIX_OVERSHOOT, count + 1)),
                            .scope = PARTIX_GPU};
    return view;
}

/* Allocates `marks` if the watchdog may need it. Returns false if memory runs out. */
static bool make_room_for_marks(struct device *device)
{
    size_t size = sizeof *device->marks * (size_t)device->request->partitions;
    if (!settings.watchdog_ns || !device->request->link.sends || !device->staging || device->marks)
        return true;
    device->marks = gpu_calls.allocate_pinned(device->gpu, size);
    if (device->marks)
        memset(device->marks, 0, size);
    return device->marks != NULL;
}

struct partix_view *device_build_view(struct device *device, const struct partix_view *shared,
                                      struct failure *failure)
{
    if (device->staging && !tasks_fit(device->request)) {
        *failure = (struct failure){
            MPI_ERR_COUNT,
            "a buffer in device memory is too large for a Prequest; see docs/limits.md"};
        return NULL;
    }
    int error = gpu_calls.load_kernels(device->gpu);
    if (error) {
        device_failure(failure, "load partix's kernels", error);
        return NULL;
    }
    if (!make_room_for_marks(device))
        return NULL;
    const struct partix_layout *layout = device->payload.layout;
    uint64_t layout_at = offsetof(struct block, words) +
                         words_each(device) * sizeof(uint64_t) * (uint64_t)shared->partitions;
    device->block_size = layout_at + (layout ? layout->footprint : 0);
    char *image = calloc(1, device->block_size);
    struct block *block = image ? gpu_calls.allocate(device->gpu, device->block_size) : NULL;
    if (block) {
        device->image = lay_out(device, shared, block);
        memcpy(image, &device->image, sizeof device->image);
        memcpy(image + offsetof(struct block, probe), &(uint64_t){PROBE_PATTERN}, sizeof(uint64_t));
        if (layout)
            memcpy(image + layout_at, layout, layout->footprint);
        error = gpu_calls.upload(device->gpu, block, image, device->block_size);
    }
    free(image);
    if (!error)
        return block ? &block->head.view : NULL;
    gpu_calls.release(device->gpu, block);
    device_failure(failure, "write to the device", error);
    return NULL;
}

/* ---- GPU operations ---- */

static uint64_t part_size(const struct device *device)
{
    return device->request->link.bytes /
           ((uint64_t)device->request->partitions * (uint64_t)device->split);
}

void device_add(struct device *device, struct range parts)
{
    if (ranges_merge(&device->waiting, parts))
        device->waiting_parts += (uint64_t)parts.count;
    else
        link_out_of_memory(&device->request->link);
}

/* Acquires [gpu-op]. */
static bool copies_in_flight(const struct device *device)
{
    return !device->broken && partix_acquire(&device->completions->copies) != device->copies_issued;
}

/* Acquires [gpu-op]. */
bool device_catching_up(const struct device *device)
{
    return !device->broken &&
           (device->wants_catch_up ||
            partix_acquire(&device->completions->catch_ups) != device->catch_ups_issued);
}

static bool has_copy(const struct device *device)
{
    return device->waiting_parts && !link_failed(&device->request->link);
}

bool device_copying(const struct device *device)
{
    return !device->broken && (has_copy(device) || device->wants_clear_round ||
                               device->wants_close || device->copies_seen != device->copies_issued);
}

static bool copy_is_due(const struct device *device)
{
    return has_copy(device) &&
           (device->waiting_parts * part_size(device) >= GPU_OP_WORTH || !copies_in_flight(device));
}

bool device_has_op(const struct device *device)
{
    return !device->broken &&
           (device->wants_clear_round || device->wants_close || device->wants_catch_up ||
            device->wants_marks || copy_is_due(device));
}

struct gpu_op device_take_op(struct device *device)
{
    struct gpu_op op = {.round = device->round, .direct = device->direct};
    if (device->wants_catch_up) {
        op.kind = GPU_OP_CATCH_UP;
        op.number = ++device->catch_ups_issued;
        op.publishes = device->wants_publish;
        device->wants_catch_up = device->wants_publish = false;
        return op;
    }
    if (device->wants_close) {
        op.kind = GPU_OP_CLOSE;
        device->wants_close = false;
    } else if (device->wants_clear_round) {
        op.kind = GPU_OP_CLEAR_ROUND;
        device->wants_clear_round = false;
    } else if (device->wants_marks) {
        op.kind = GPU_OP_READ_MARKS;
        device->wants_marks = false;
    } else {
        op.kind = device->direct ? GPU_OP_WRITE_MARKS : GPU_OP_COPY;
        uint64_t most = device->direct ? INT_MAX : max_u64(1, GPU_OP_MOST / part_size(device));
        op.parts = ranges_take(&device->waiting, (int)most);
        device->waiting_parts -= (uint64_t)op.parts.count;
    }
    op.number = ++device->copies_issued;
    if (!ranges_append(&device->issued, op.parts))
        link_out_of_memory(&device->request->link);
    return op;
}

/* Acquires [gpu-op]. */
bool device_collect(struct device *device, struct range *parts)
{
    if (partix_acquire(&device->completions->copies) == device->copies_seen)
        return false;
    device->copies_seen++;
    *parts =
        ranges_empty(&device->issued) ? (struct range){0} : ranges_take(&device->issued, INT_MAX);
    return true;
}

/* One copy per span of the layout, of many rows where they are evenly spaced. */
static int copy_parts(const struct device *device, enum gpu_stream stream, struct range parts)
{
    uint64_t position = (uint64_t)parts.first * part_size(device);
    uint64_t end = position + (uint64_t)parts.count * part_size(device);
    int error = 0;
    while (position < end && !error) {
        struct partix_span span = {(int64_t)position, end - position, 1, 0};
        if (device->payload.layout)
            span = partix_layout_locate(device->payload.layout, position);
        uint64_t width = min_u64(span.length, end - position);
        bool regular = span.stride >= (int64_t)width && span.stride <= PITCH_MOST;
        uint64_t rows =
            regular ? min_u64(span.repeat, partix_whole_copies(end - position, width)) : 1;
        char *payload = device->payload.base + span.offset, *staging = device->staging + position;
        struct gpu_rows out = {staging, payload, width, (uint64_t)span.stride, width, rows};
        struct gpu_rows in = {payload, staging, (uint64_t)span.stride, width, width, rows};
        error = gpu_calls.copy(device->gpu, stream, stream == GPU_STREAM_OUT ? &out : &in);
        position += width * rows;
    }
    return error;
}

/* Copies the round of the host's marks to the device's `marked` and `offered`. The source is
 * `landed`, which flags/direct_path.c has filled in and a send has no other use for. */
static int show_marks(const struct device *device, enum gpu_stream stream, struct range partitions)
{
    struct gpu_rows marks = {.to = (char *)&device->image.marked[partitions.first],
                             .from = (const char *)&device->image.landed[partitions.first],
                             .width = (uint64_t)partitions.count * sizeof(uint64_t),
                             .rows = 1};
    int error = gpu_calls.copy(device->gpu, stream, &marks);
    marks.to = (char *)&device->image.offered[partitions.first];
    return error ? error : gpu_calls.copy(device->gpu, stream, &marks);
}

static int read_marks(const struct device *device, enum gpu_stream stream)
{
    struct gpu_rows marks = {.to = (char *)device->marks,
                             .from = (const char *)device->image.marked,
                             .width = (uint64_t)device->request->partitions * sizeof(uint64_t),
                             .rows = 1};
    return gpu_calls.copy(device->gpu, stream, &marks);
}

/* Clears the round that kernels have cached in device memory. */
static int forget(const struct device *device, enum gpu_stream stream)
{
    int error = gpu_calls.write(device->gpu, stream, &device->image.counters->owned, 0);
    return error ? error : gpu_calls.write(device->gpu, stream, &device->image.counters->recent, 0);
}

static int catch_up(const struct device *device, const struct gpu_op *op)
{
    struct catch_up_args order = {device->view, op->round, op->direct, op->publishes};
    unsigned blocks[2] = {
        blocks_for(device->request->link.bytes, device->request->partitions, CATCH_UP_BLOCKS), 1};
    return gpu_calls.launch(device->gpu, GPU_CATCH_UP,
                            gpu_calls.stream(device->gpu, GPU_STREAM_CATCH_UP), blocks, &order);
}

static int issue(const struct device *device, enum gpu_stream stream, const struct gpu_op *op)
{
    switch (op->kind) {
    case GPU_OP_COPY:
        return copy_parts(device, stream, op->parts);
    case GPU_OP_WRITE_MARKS:
        return show_marks(device, stream, op->parts);
    case GPU_OP_READ_MARKS:
        return read_marks(device, stream);
    case GPU_OP_CLEAR_ROUND:
        return forget(device, stream);
    case GPU_OP_CLOSE:
        return gpu_calls.write(device->gpu, stream, device->image.control->direct.granted,
                               PARTIX_CLOSED);
    default:
        return catch_up(device, op);
    }
}

int device_issue_op(const struct device *device, const struct gpu_op *op)
{
    bool catch_ups = op->kind == GPU_OP_CATCH_UP;
    enum gpu_stream stream = catch_ups                     ? GPU_STREAM_CATCH_UP
                             : device->request->link.sends ? GPU_STREAM_OUT
                                                           : GPU_STREAM_IN;
    int error = issue(device, stream, op);
    uint64_t *completion =
        catch_ups ? &device->completions->catch_ups : &device->completions->copies;
    /* Releases [gpu-op]: the driver puts a barrier between the stream's work and this write. */
    return error ? error : gpu_calls.write(device->gpu, stream, completion, op->number);
}
