/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI error codes that carry our own text. */
#ifndef PARTIX_BASE_ERROR_H
#define PARTIX_BASE_ERROR_H

/* A code of the given MPI class whose MPI_Error_string holds "call: cause". It calls MPI. Codes are
 * recycled: one keeps its class for ever, and its text for the next 63 errors at least. */
__attribute__((cold, format(printf, 3, 4))) int error_code(int error_class, const char *call,
                                                           const char *format, ...);

#endif
