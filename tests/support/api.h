/* SPDX-License-Identifier: BSD-3-Clause */
/* One source for both APIs: API(Start)(&request) is MPIX_Start or MPI_Start. */
#ifndef PARTIX_TEST_API_H
#define PARTIX_TEST_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef TEST_STANDARD_NAMES
#include <mpi.h>
#define API(name) MPI_##name
#define API_REQUEST_NULL MPI_REQUEST_NULL
typedef MPI_Request api_request;
#else
#include <partix.h>
#define API(name) MPIX_##name
#define API_REQUEST_NULL MPIX_REQUEST_NULL
typedef MPIX_Request api_request;
#endif

#endif
