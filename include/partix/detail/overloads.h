/* SPDX-License-Identifier: BSD-3-Clause */
/* Lets MPIX_Pready, _range, _list and MPIX_Parrived take a request, a pointer to one or a
 * Prequest. Include <partix.h>, not this file. */
#ifndef PARTIX_DETAIL_OVERLOADS_H
#define PARTIX_DETAIL_OVERLOADS_H

/* C++ overloads the name. In C each form has its own name, and PARTIX_PICK selects one. */
#ifdef __cplusplus
#define PARTIX_FORM(call, handle) call
#else
#define PARTIX_FORM(call, handle) partix_##call##_##handle
#endif

PARTIX_INLINE int PARTIX_FORM(MPIX_Pready, flags)(int partition, MPIX_Prequest prequest)
{
    return partix_mark(partix_view_of(prequest), partition, 1, PARTIX_THREAD, partix_copy_narrow);
}

PARTIX_INLINE int PARTIX_FORM(MPIX_Pready_range, flags)(int low, int high, MPIX_Prequest prequest)
{
    return partix_mark_range(partix_view_of(prequest), low, high);
}

PARTIX_INLINE int PARTIX_FORM(MPIX_Pready_list, flags)(int length, const int partitions[],
                                                       MPIX_Prequest prequest)
{
    return partix_mark_list(partix_view_of(prequest), length, partitions);
}

PARTIX_INLINE int PARTIX_FORM(MPIX_Parrived, flags)(MPIX_Prequest prequest, int partition,
                                                    int *flag)
{
    return partix_poll(partix_view_of(prequest), partition, flag, PARTIX_THREAD);
}

static inline int PARTIX_FORM(MPIX_Pready, pointer)(int partition, const MPIX_Request *request)
{
    return MPIX_Pready(partition, *request);
}

static inline int PARTIX_FORM(MPIX_Pready_range, pointer)(int low, int high,
                                                          const MPIX_Request *request)
{
    return MPIX_Pready_range(low, high, *request);
}

static inline int PARTIX_FORM(MPIX_Pready_list, pointer)(int length, const int partitions[],
                                                         const MPIX_Request *request)
{
    return MPIX_Pready_list(length, partitions, *request);
}

static inline int PARTIX_FORM(MPIX_Parrived, pointer)(const MPIX_Request *request, int partition,
                                                      int *flag)
{
    return MPIX_Parrived(*request, partition, flag);
}

#ifdef __cplusplus
PARTIX_INLINE bool operator==(MPIX_Prequest a, MPIX_Prequest b)
{
    return a.host == b.host;
}

PARTIX_INLINE bool operator!=(MPIX_Prequest a, MPIX_Prequest b)
{
    return a.host != b.host;
}
#else
/* clang-format off */
#define PARTIX_PICK(call, handle)                                                                  \
    _Generic((handle),                                                                             \
             MPIX_Request: (call),                                                                 \
             MPIX_Request *: partix_##call##_pointer,                                              \
             const MPIX_Request *: partix_##call##_pointer,                                        \
             MPIX_Prequest: partix_##call##_flags)
/* clang-format on */

#define MPIX_Pready(partition, handle) PARTIX_PICK(MPIX_Pready, handle)(partition, handle)
#define MPIX_Pready_range(low, high, handle)                                                       \
    PARTIX_PICK(MPIX_Pready_range, handle)(low, high, handle)
#define MPIX_Pready_list(length, partitions, handle)                                               \
    PARTIX_PICK(MPIX_Pready_list, handle)(length, partitions, handle)
#define MPIX_Parrived(handle, partition, flag)                                                     \
    PARTIX_PICK(MPIX_Parrived, handle)(handle, partition, flag)
#endif

#endif
