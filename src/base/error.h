/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI error codes that carry our own text. */
#ifndef PARTIX_BASE_ERROR_H
#define PARTIX_BASE_ERROR_H

/* Returns a code of the given MPI class whose MPI_Error_string holds "call: cause". Calls MPI.
 * Codes are recycled: a code always keeps its class, and keeps its text for at least 63 more
 * errors. */
__attribute__((cold, format(printf, 3, 4))) int error_code(int error_class, const char *call,
                                                           const char *format, ...);

#endif
