/* SPDX-License-Identifier: BSD-3-Clause */
/* The test harness, for C, C++ and CUDA. A test program is a table of cases and a test_main(). */
#ifndef PARTIX_TEST_H
#define PARTIX_TEST_H

#include "support/api.h"
#include "support/check.h"
#include "support/memory.h"
#include "support/payload.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In MPI_COMM_WORLD. */
extern int test_rank;
extern int test_size;

struct test_case {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define TEST_CASE(function) {#function, function}
/* clang-format on */
#define TEST_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Starts MPI at the thread level, runs the cases on every rank and returns the exit status.
 * Arguments, if any, name the cases to run. */
int test_main(int argc, char **argv, int thread_level, const struct test_case cases[], int count);

/* The two ends of test_main, for a program with its own arguments. */
void test_begin(int *argc, char ***argv, int thread_level);
int test_end(void);

/* Ends the program as skipped. Every rank calls it, before or after test_begin. */
__attribute__((noreturn)) void test_skip(const char *reason);

/* A barrier on MPI_COMM_WORLD that gives way to other ranks on the same core. */
void test_barrier(void);

void test_sleep_us(long microseconds);

/* The route that this run asks for: auto, staged, single-copy, mapped, network or tcp. */
const char *test_route(void);
bool test_route_is(const char *name);

#ifdef __cplusplus
}
#endif

#endif
