/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks for any host thread. A failure prints file, line and rank, and ends the whole job. */
#ifndef PARTIX_TEST_CHECK_H
#define PARTIX_TEST_CHECK_H

#ifdef __cplusplus
extern "C" {
#endif

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s", #condition))
#define CHECK_MSG(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))
#define CHECK_EQ(actual, expected)                                                                 \
    test_check_equal(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))
#define CHECK_STR(actual, expected) test_check_string(__FILE__, __LINE__, #actual, actual, expected)

/* The call returns MPI_SUCCESS. */
#define CHECK_OK(call) test_check_success(__FILE__, __LINE__, #call, call)

/* The call returns an error of this MPI class, whose message contains the text (which may be "").
 */
#define CHECK_ERROR(call, error_class, text)                                                       \
    test_check_error(__FILE__, __LINE__, #call, call, error_class, text)

/* Says what the program is doing, for the message of a later failure. Main thread only. */
__attribute__((format(printf, 1, 2))) void test_context(const char *format, ...);

__attribute__((noreturn, format(printf, 3, 4))) void test_fail(const char *file, int line,
                                                               const char *format, ...);
void test_check_equal(const char *file, int line, const char *what, long long actual,
                      long long expected);
void test_check_string(const char *file, int line, const char *what, const char *actual,
                       const char *expected);
void test_check_success(const char *file, int line, const char *call, int code);
void test_check_error(const char *file, int line, const char *call, int code, int error_class,
                      const char *text);

#ifdef __cplusplus
}
#endif

#endif
