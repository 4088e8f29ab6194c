/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef PARTIX_TEST_ENQUEUE_CASES_H
#define PARTIX_TEST_ENQUEUE_CASES_H

#include "rig.h"

/* example.c */
void example(void);

/* transfers.c */
void memory_kinds(void);
void datatypes(void);
void plain_peers(void);
void null_peer(void);
void mixed_arrays(void);
void freed_requests(void);
void huge(void);

/* order.c */
void stream_order(void);
void launch_order(void);
void starts_ahead(void);
void status_order(void);
void independent_streams(void);
void blocked_driver(void);
void threads(void);
void late_marks(void);

/* misuse.c */
void bad_arguments(void);
void bad_requests(void);
void truncation(void);
void helper_spares_captures(void);
void wrong_device(void);

/* resources.c */
void lazy_thread(void);
void endurance(void);
void idle(void);

#endif
