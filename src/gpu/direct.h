/* SPDX-License-Identifier: BSD-3-Clause */
/* The two sides' agreement on the direct route, on which kernels copy between two buffers in device
 * memory. direct_setup.h takes the steps of it that call CUDA. */
#ifndef PARTIX_GPU_DIRECT_H
#define PARTIX_GPU_DIRECT_H

#include "base/text.h"
#include "gpu/device.h"
#include "transport/transport.h"

/* What one side tells the other. The addresses are those of the offering process. */
struct direct_offer {
    struct partix_job job; /* its staging job, with a send's counters for this route */
    char *block;
    uint64_t *offered, *granted, *probe;
    struct partix_copy_status *copy_status;
    struct gpu *gpu;
    int64_t low; /* the payload's lowest offset */

    struct gpu_identity identity;
    struct gpu_export block_export, payload_export;
    struct shm_place copy_status_place;
};

struct direct {
    struct device *device;
    struct partix_control_block *control;
    struct direct_offer *ours, *theirs; /* NULL until there is one */
    char *refusal;                      /* why this side cannot go on, until the peer is told */
    struct imports *imports;
    bool checked, offered, opened, peer_opened;
    bool ended;           /* the pair will not move, if it has not yet */
    bool recalled;        /* the peer waits to hear that its buffer is closed here */
    bool closing;         /* no kernel will touch the peer's buffer again */
    bool listed, busy;    /* a step is pending; one is being taken */
    bool called_late;     /* the report has said why the steps are still pending */
    bool settling_failed; /* Pbuf_prepare has waited for it in vain */
    LIST_ENTRY(direct) entry;

    uint64_t first_round; /* on the direct route; 0 until that is decided */
};

/* Makes this side's offer from its view. It calls CUDA. Returns NULL if the memory cannot take the
 * route, and says why in `refusal` if the buffer is on the device. */
struct direct_offer *direct_make_offer(const struct device *device, struct partix_view *view,
                                       struct text *refusal);

/* All that follow need the engine's lock. */

/* Takes the result of direct_make_offer. */
void direct_adopt(struct direct *direct, struct direct_offer *offer, const struct text *refusal);

void direct_poll(struct direct *direct);
void direct_read(struct direct *direct, const struct control_message *message);

/* Moves the pair, from `round` on, if both sides are ready. For a sender that has handed nothing of
 * that round to the host's route. */
void direct_consider(struct direct *direct, uint64_t round);

/* Whether the pair has moved, or is not about to. For a payload in device memory. */
bool direct_is_settled(const struct direct *direct);

/* The user is freeing the request, and may free its buffer next. Asks the peer to close that
 * buffer, and closes the peer's. */
void direct_recall(struct direct *direct);

/* Whether a peer has yet to answer direct_recall. */
bool direct_awaits_peers(void);
void direct_count_answer(void);

void direct_release(struct direct *direct);

/* For direct_setup.c. A request is listed when it needs a view, or has the peer's memory to open.
 */
LIST_HEAD(direct_list, direct);
extern struct direct_list direct_listed;

/* The step has ended, with `imports` open or, if it was to open some, with a refusal. */
void direct_end_step(struct direct *direct, struct imports *imports, const struct text *refusal);

/* Memory to close, and after that a rank to tell, or -1. */
struct direct_closure {
    STAILQ_ENTRY(direct_closure) entry;
    struct imports *imports;
    int waiting_rank;
};
STAILQ_HEAD(direct_closures, direct_closure);
extern struct direct_closures direct_closures;

/* Set when either list gets an entry. Any thread may read it without the lock. */
extern atomic_bool direct_has_steps;

void direct_answer(int rank);

#endif
