/* SPDX-License-Identifier: BSD-3-Clause */
#include "support/test.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char context[512];

void test_context(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof(context), format, arguments);
    va_end(arguments);
}

void test_fail(const char *file, int line, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    fflush(stdout);
    fprintf(stderr, "%s:%d: rank %d: FAILED: %s [%s]\n", file, line, test_rank, message, context);
    /* Not MPI_Abort, which this thread may not be allowed to call. The launcher ends the rest. */
    _Exit(EXIT_FAILURE);
}

void test_check_equal(const char *file, int line, const char *what, long long actual,
                      long long expected)
{
    if (actual != expected)
        test_fail(file, line, "%s is %lld, not %lld", what, actual, expected);
}

void test_check_string(const char *file, int line, const char *what, const char *actual,
                       const char *expected)
{
    if (strcmp(actual, expected) != 0)
        test_fail(file, line, "%s is \"%s\", not \"%s\"", what, actual, expected);
}

void test_check_success(const char *file, int line, const char *call, int code)
{
    if (code == MPI_SUCCESS)
        return;
    char message[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, message, &length);
    test_fail(file, line, "%s returned %d: %s", call, code, message);
}

void test_check_error(const char *file, int line, const char *call, int code, int error_class,
                      const char *text)
{
    if (code == MPI_SUCCESS)
        test_fail(file, line, "%s succeeded", call);

    char message[MPI_MAX_ERROR_STRING] = "";
    int length, actual_class;
    MPI_Error_string(code, message, &length);
    MPI_Error_class(code, &actual_class);
    if (actual_class != error_class)
        test_fail(file, line, "%s gave class %d, not %d: %s", call, actual_class, error_class,
                  message);
    if (!strstr(message, text))
        test_fail(file, line, "%s: \"%s\" is not in \"%s\"", call, text, message);
}
