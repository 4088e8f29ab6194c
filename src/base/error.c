/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/error.h"

#include <mpi.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

/* The longest text that both MPICH and Open MPI keep whole, with its terminator. */
enum { TEXT_SIZE = 256 };

#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40200000

/* These MPICH versions mistake a code added to a predefined class for one of their own, and show an
 * unrelated text. So use the call that they export for ROMIO, which recycles codes itself. */
int MPIR_Err_create_code(int cause, int fatal, const char *function, int line, int error_class,
                         const char *generic_key, const char *format, ...);

static int code_with_text(int error_class, const char *text)
{
    return MPIR_Err_create_code(MPI_SUCCESS, 0, "partix", 0, error_class, "**other", "%s", text);
}

#else

/* MPI has few codes and, before 4.1, no way to give one back, so each class reuses a ring. */
enum { CLASSES = 128, CODES_PER_CLASS = 64 };

struct ring {
    int codes[CODES_PER_CLASS];
    unsigned next;
};

static int code_with_text(int error_class, const char *text)
{
    static struct ring rings[CLASSES];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    if (error_class <= MPI_SUCCESS || error_class >= CLASSES)
        return error_class;

    pthread_mutex_lock(&lock);
    struct ring *ring = &rings[error_class];
    int *slot = &ring->codes[ring->next++ % CODES_PER_CLASS];
    int code = *slot;
    if (code != MPI_SUCCESS || PMPI_Add_error_code(error_class, &code) == MPI_SUCCESS) {
        *slot = code;
        PMPI_Add_error_string(code, text);
    } else {
        code = error_class;
    }
    pthread_mutex_unlock(&lock);
    return code;
}

#endif

int error_code(int error_class, const char *call, const char *format, ...)
{
    char text[TEXT_SIZE];
    int prefix = snprintf(text, sizeof text, "%.64s: ", call);

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + prefix, sizeof text - (size_t)prefix, format, arguments);
    va_end(arguments);

    return code_with_text(error_class, text);
}
