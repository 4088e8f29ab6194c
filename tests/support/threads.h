/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef PARTIX_TEST_THREADS_H
#define PARTIX_TEST_THREADS_H

/* Runs body(0) on the caller and body(1) to body(count - 1) on new threads, and joins them. */
void test_threads(int count, void (*body)(int thread, void *shared), void *shared);

#endif
