/* SPDX-License-Identifier: BSD-3-Clause */
/* Enqueued messages, through <mpi-acx.h>. One program, because CUDA takes seconds to start. */
#include "cases.h"

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {TEST_CASE(rig_open),
                                             TEST_CASE(lazy_thread),
                                             TEST_CASE(example),
                                             TEST_CASE(memory_kinds),
                                             TEST_CASE(datatypes),
                                             TEST_CASE(plain_peers),
                                             TEST_CASE(null_peer),
                                             TEST_CASE(mixed_arrays),
                                             TEST_CASE(freed_requests),
                                             TEST_CASE(stream_order),
                                             TEST_CASE(launch_order),
                                             TEST_CASE(starts_ahead),
                                             TEST_CASE(status_order),
                                             TEST_CASE(independent_streams),
                                             TEST_CASE(blocked_driver),
                                             TEST_CASE(threads),
                                             TEST_CASE(late_marks),
                                             TEST_CASE(wrong_device),
                                             TEST_CASE(bad_arguments),
                                             TEST_CASE(bad_requests),
                                             TEST_CASE(truncation),
                                             TEST_CASE(helper_spares_captures),
                                             TEST_CASE(idle),
                                             TEST_CASE(endurance),
                                             TEST_CASE(huge)};
    /* The last two are long, and run only by name. Any list of names begins with rig_open. */
    return test_main(argc, argv, MPI_THREAD_MULTIPLE, cases,
                     TEST_COUNT(cases) - (argc > 1 ? 0 : 2));
}
