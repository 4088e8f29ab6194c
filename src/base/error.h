/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI error codes that carry our own text. */
#ifndef PARTIX_BASE_ERROR_H
#define PARTIX_BASE_ERROR_H

/* A code of the given MPI class whose MPI_Error_string is "call: cause". It calls MPI. */
__attribute__((cold, format(printf, 3, 4))) int error_code(int error_class, const char *call,
                                                           const char *format, ...);

#endif
