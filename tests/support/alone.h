/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef PARTIX_TEST_ALONE_H
#define PARTIX_TEST_ALONE_H

/* As test_begin, but partix waits for MPIX_Init. By then the MPI library has made its connections,
 * so that a fault or a resource can be laid at partix's door. Errors are returned. */
void alone_begin(void);

#endif
