/* SPDX-License-Identifier: BSD-3-Clause */
/* partix's UCX keeps no registration cache where it would not hear of munmap, as under an Open MPI
 * that has loaded UCX and does not use it. */
#include "support/alone.h"
#include "support/interpose.h"
#include "support/side.h"

#include <sys/mman.h>
#include <ucm/api/ucm.h>

static int caches;
static bool heard;

INTERPOSE ucs_status_t ucm_set_event_handler(int events, int priority, ucm_event_callback_t cb,
                                             void *arg)
{
    caches += (events & UCM_EVENT_VM_UNMAPPED) != 0;
    return NEXT(ucm_set_event_handler)(events, priority, cb, arg);
}

INTERPOSE void ucm_unset_event_handler(int events, ucm_event_callback_t cb, void *arg)
{
    caches -= (events & UCM_EVENT_VM_UNMAPPED) != 0;
    NEXT(ucm_unset_event_handler)(events, cb, arg);
}

static void hear(ucm_event_type_t type, ucm_event_t *event, void *block)
{
    (void)type;
    if (event->vm_unmapped.address == block)
        heard = true;
}

int main(void)
{
    alone_begin();
    int before = caches;
    CHECK_OK(MPIX_Init());
    int ours = caches - before;
    void *block = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ucm_set_event_handler(UCM_EVENT_VM_UNMAPPED, 0, hear, block);
    CHECK_EQ(munmap(block, 1), 0);
    ucm_unset_event_handler(UCM_EVENT_VM_UNMAPPED, hear, block);
    CHECK(heard || ours == 0);
    side_settle();
    CHECK_OK(MPIX_Finalize());
    return MPI_Finalize();
}
