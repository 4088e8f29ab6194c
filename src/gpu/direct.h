/* SPDX-License-Identifier: BSD-3-Clause */
/* Negotiates a pair's move to the direct path, on which kernels copy between two buffers in device
 * memory. request/direct_setup.h runs the steps that call CUDA. */
#ifndef PARTIX_GPU_DIRECT_H
#define PARTIX_GPU_DIRECT_H

#include "base/text.h"
#include "gpu/device.h"
#include "transport/transport.h"

/* What one side tells the other. The addresses are those of the offering process. */
struct direct_offer {
    struct partix_job job; /* the staging job, but with a send's counters for the direct path */
    char *block;           /* the start of this side's block of device memory */
    uint64_t *offered, *granted;            /* in the block; see struct partix_direct */
    uint64_t *probe;                        /* in the block; see struct device */
    struct partix_copy_status *copy_status; /* in the control block */
    struct gpu *gpu;                        /* meaningful only if the peer is the same process */
    int64_t low; /* the payload's lowest offset, at which its export begins */

    /* How another process opens this memory. Zero if the peer is the same process. */
    struct gpu_identity identity;
    struct gpu_export block_export, payload_export;
    struct shm_place copy_status_place;
};

/* One side's state. The usual order is `checked`, `offered`, `opened`, then for a sender
 * `peer_opened`, and last `first_round`. */
struct direct {
    struct device *device;
    struct partix_control_block *control;
    struct direct_offer *ours, *theirs; /* each is NULL until that offer exists */
    char *refusal;                      /* why a step has failed on this side, or NULL */
    struct imports *imports;            /* the peer's memory, once it is open here */
    bool checked;         /* the pair is linked, and the preconditions have been tested */
    bool offered;         /* this side has sent GPU_OFFER */
    bool opened;          /* this side can address both buffers; `control->direct` is set */
    bool peer_opened;     /* sender only: GPU_READY has arrived */
    bool ended;           /* the pair will not move, if it has not yet */
    bool recalled;        /* the peer waits to hear that its buffer is closed here */
    bool closing;         /* no kernel will touch the peer's buffer again */
    bool listed;          /* a step is pending, so `entry` is in direct_listed */
    bool busy;            /* a thread is running a step, outside the engine's lock */
    bool reported_late;   /* the route report has said why a step is still pending */
    bool settling_failed; /* Pbuf_prepare gave up waiting, and will not wait again */
    LIST_ENTRY(direct) entry;

    uint64_t first_round; /* the first round on the direct path; 0 until that is decided */
};

/* Makes this side's offer from its view. It calls CUDA. Returns NULL if the memory cannot take the
 * route, and says why in `refusal` if the buffer is on the device. */
struct direct_offer *direct_make_offer(const struct device *device, struct partix_view *view,
                                       struct text *refusal);

/* All that follow need the engine's lock. */

/* Stores the result of direct_make_offer, and takes ownership of `offer`. */
void direct_adopt(struct direct *direct, struct direct_offer *offer, const struct text *refusal);

/* Advances the negotiation as far as it can go without calling CUDA. */
void direct_poll(struct direct *direct);

/* Handles a CONTROL_GPU_ message other than GPU_CLOSED. The caller keeps the message. */
void direct_read(struct direct *direct, const struct control_message *message);

/* Moves the pair to the direct path from `round` on, if both sides are ready. The caller is the
 * sender, and must have passed nothing of that round to the host's route. */
void direct_consider(struct direct *direct, uint64_t round);

/* Whether the pair has moved, or is not about to. For a payload in device memory. */
bool direct_is_settled(const struct direct *direct);

/* The user is freeing the request, and may free its buffer next. Asks the peer to close that
 * buffer, and closes the peer's. */
void direct_recall(struct direct *direct);

/* Whether a peer has yet to answer direct_recall. */
bool direct_awaits_peers(void);

/* Counts a GPU_CLOSED, which answers one recall. */
void direct_count_answer(void);

/* Frees the state, and queues the peer's memory to be closed if it is still open. */
void direct_release(struct direct *direct);

/* ---- For request/direct_setup.c ---- */

/* The requests with a pending step: to build a view, or to open the peer's memory. */
LIST_HEAD(direct_list, direct);
extern struct direct_list direct_listed;

/* Records the end of a step. `imports` is the memory that it opened, if any, and `refusal` is empty
 * unless the step failed. */
void direct_end_step(struct direct *direct, struct imports *imports, const struct text *refusal);

/* A queued step that closes a peer's memory. */
struct direct_close_step {
    STAILQ_ENTRY(direct_close_step) entry;
    struct imports *imports; /* may be NULL, if only the answer is due */
    int waiting_rank;        /* the rank to answer afterwards, or -1 */
};
STAILQ_HEAD(direct_close_steps, direct_close_step);
extern struct direct_close_steps direct_close_steps;

/* Set when direct_listed or direct_close_steps gets an entry. Reading it needs no lock. */
extern atomic_bool direct_has_steps;

/* Sends GPU_CLOSED, the answer to a recall. */
void direct_answer(int rank);

#endif
