/* SPDX-License-Identifier: BSD-3-Clause */
/* The path on which the kernels of both ranks copy from the send buffer to the receive buffer. The
 * engine passes on the host's marks, and launches a catch-up kernel for what no kernel copies. */
#include "base/clock.h"
#include "flags/delivery.h"
#include "flags/path.h"
#include "flags/scan.h"
#include "gpu/worker.h"
#include "pair/pairing.h"

/* How long a request for help waits. By then the receiver's polling kernels have usually copied the
 * partition, and no catch-up kernel is needed. */
#define HELP_DELAY_NS 30000

/* The sender's copy status, which both ranks use. */
static struct partix_copy_status *copy_status(const struct flag_state *state)
{
    return state->control->direct.copy_status;
}

static const char *route_name(const struct partix_request *request)
{
    (void)request;
    return "gpu-direct";
}

/* Kernels can run any number of rounds without the engine, which skips to the latest. */
static void begin(struct flag_state *state, uint64_t started)
{
    struct link *link = &state->request->link;
    link->round = started;
    state->help_since = 0;
    if (UNLIKELY(link->track))
        track_begin(link->track, started, true);
}

/* Scans the host's flags in the first direct round only: a kernel that began before the move still
 * marks there. */
static bool poll_flags(struct flag_state *state)
{
    const struct link *link = &state->request->link;
    return link->sends && link->round == state->direct.first_round && scan_marks(state);
}

static bool busy(const struct flag_state *state)
{
    (void)state;
    return false;
}

/* Writes the round into `landed`, from which show_marks in gpu/device.c copies it to the device. */
static void send_marked(struct flag_state *state, struct range partitions, bool on_device)
{
    (void)on_device;
    for (int i = 0; i < partitions.count; i++)
        state->landed[partitions.first + i] = state->request->link.round;
    device_add(state->device, partitions);
}

/* Whether the receiver has started this round. Acquires [grant]. */
static bool granted(struct flag_state *state)
{
    return partix_acquire(&copy_status(state)->granted) >= state->request->link.round;
}

static bool is_whole(const struct flag_state *state)
{
    return delivery_reported(copy_status(state), state->request->link.round);
}

/* Consumes a kernel's request for a catch-up kernel, if one is due: the receiver has started, and
 * either HELP_DELAY_NS has passed or a caller waits for the round. Acquires [help]. */
static bool take_help_request(struct flag_state *state)
{
    const struct link *link = &state->request->link;
    uint64_t *help = &copy_status(state)->help[link->sends], asked = partix_acquire(help);
    /* A late mark of an earlier round may have overwritten this round's request. */
    bool late = link->sends && asked && asked < link->round && state->device->round == link->round;
    if ((asked != link->round && !late) || !granted(state))
        return false;
    uint64_t now = clock_ns();
    if (!state->help_since)
        state->help_since = now;
    if (state->wanted < link->round && now - state->help_since < HELP_DELAY_NS)
        return false;
    delivery_clear_help(help, asked);
    state->help_since = 0;
    return true;
}

static void catch_up(struct flag_state *state)
{
    if (device_catching_up(state->device))
        return;
    bool publish = atomic_load_explicit(&state->polled, memory_order_relaxed) != 0;
    if (take_help_request(state) || publish)
        delivery_catch_up(state, publish);
}

static void announce(struct flag_state *state)
{
    const struct link *link = &state->request->link;
    state->device->direct = true;
    /* Releases [grant]: the host's accesses to the buffer. */
    if (!link->sends && partix_load(&copy_status(state)->granted) < link->round)
        partix_release(&copy_status(state)->granted, link->round);
}

static void stop(struct flag_state *state)
{
    if (!state->closed)
        state->closed = state->device->wants_close = true;
}

/* Kernels mark in device memory only. Each time that the watchdog finds a send still in the same
 * round, it orders a copy of those marks, which it reads the next time. */
static void add_status(struct flag_state *state, bool again, struct round_status *status)
{
    struct device *device = state->device;
    status->marks_known = !device->wants_marks && !device_copying(device);
    if (status->marks_known && again && status->pending && state->request->link.sends) {
        device->wants_marks = true;
        gpu_worker_submit(device);
        gpu_worker_notify();
    }
}

static bool is_marked(const struct flag_state *state, int partition)
{
    return relay_path.is_marked(state, partition) ||
           state->device->marks[partition] >= state->request->link.round;
}

const struct flag_path direct_path = {
    .route_name = route_name,
    .begin = begin,
    .poll = poll_flags,
    .busy = busy,
    .send = send_marked,
    .prepared = granted,
    .is_whole = is_whole,
    .catch_up = catch_up,
    .announce = announce,
    .stop = stop,
    .add_status = add_status,
    .is_marked = is_marked,
};
