/* SPDX-License-Identifier: BSD-3-Clause */
/* Lets ranks 0 and 1 of one host take turns without a call into MPI or partix, so that the rank
 * that waits for the baton is as far from both libraries as one that computes. */
#ifndef PARTIX_TEST_BATON_H
#define PARTIX_TEST_BATON_H

/* Both are collective. */
void baton_open(void);
void baton_close(void);

void baton_pass(void);
void baton_take(void);

#endif
