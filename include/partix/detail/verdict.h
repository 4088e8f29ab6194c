/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A verdict is the 32-bit result that a leader broadcasts to its team, to say what the call does
 * next. It is an enum partix_verdict, an enum partix_misuse, or a task to copy. Not a public API.
 */
#ifndef PARTIX_DETAIL_VERDICT_H
#define PARTIX_DETAIL_VERDICT_H

#include <partix/detail/view.h>

enum partix_verdict {
    PARTIX_DONE = 0,
    PARTIX_REQUEST_FAILED = PARTIX_WRONG_ABI + 1, /* the request has failed */
    PARTIX_NOT_YET,        /* the caller must poll again, or has nothing to copy */
    PARTIX_FIRST_TASK = 16 /* see task.h */
};

PARTIX_INLINE bool partix_is_misuse(uint32_t verdict)
{
    return verdict > PARTIX_DONE && verdict < PARTIX_REQUEST_FAILED;
}

/* The MPI error class that a call returns for this verdict. */
PARTIX_INLINE int partix_result(uint32_t verdict)
{
    if (!partix_is_misuse(verdict))
        return verdict == PARTIX_REQUEST_FAILED ? MPI_ERR_OTHER : MPI_SUCCESS;
    bool argument = verdict == PARTIX_OUT_OF_RANGE || verdict == PARTIX_BAD_ARGUMENT ||
                    verdict == PARTIX_MARKED_TWICE;
    return argument ? MPI_ERR_ARG : MPI_ERR_REQUEST;
}

/* Fails the request. The first failure's cause is stored for the host to report. */
PARTIX_INLINE void partix_record_misuse(const struct partix_view *view, uint32_t misuse,
                                        int argument)
{
    PARTIX_FORGET_POINTER(view);
    PARTIX_FORGET_VALUE(argument);
    if (partix_raise(&partix_counters_of(view)->failed, 1, PARTIX_GPU) == 0) {
        partix_store(&view->control->misuse, (uint64_t)(uint32_t)argument << 8 | misuse);
        partix_fence(PARTIX_SYSTEM); /* releases [misuse] ahead of this thread's later flags */
    }
}

/* Checks the ABI version, the request's direction and the partition number. Returns an enum
 * partix_misuse, or PARTIX_DONE if the call is valid. */
PARTIX_INLINE uint32_t partix_check(const struct partix_view *view, bool for_send, int partition)
{
    PARTIX_FORGET_POINTER(view);
    bool sends = view->sends, in_range = (unsigned)partition < (unsigned)view->partitions;
    if (view->abi != PARTIX_DEVICE_ABI)
        return PARTIX_WRONG_ABI;
    if (sends != for_send)
        return for_send ? PARTIX_MARK_ON_RECEIVE : PARTIX_POLL_ON_SEND;
    return in_range ? (uint32_t)PARTIX_DONE : (uint32_t)PARTIX_OUT_OF_RANGE;
}

#endif
