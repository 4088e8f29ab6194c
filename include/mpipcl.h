/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Lets programs written for MPIPCL compile against partix. Link libpartix.so before MPI.
 *
 * MPIPCL's older MPIX_ names are partix's own. Its Info keys PMODE and SET, which choose a number
 * of internal messages, are ignored.
 */
#ifndef PARTIX_MPIPCL_H
#define PARTIX_MPIPCL_H

/* MPIPCL's header brings these in, and programs rely on it. */
#include <assert.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifndef __cplusplus
#include <stdatomic.h>
#endif

#include <partix.h>

typedef MPIX_Request MPIP_Request;

#define MPIP_Psend_init MPIX_Psend_init
#define MPIP_Precv_init MPIX_Precv_init
#define MPIP_Request_free MPIX_Request_free
#define MPIP_Start MPIX_Start
#define MPIP_Startall MPIX_Startall
#define MPIP_Pready MPIX_Pready
#define MPIP_Pready_range MPIX_Pready_range
#define MPIP_Pready_list MPIX_Pready_list
#define MPIP_Parrived MPIX_Parrived
#define MPIP_Wait MPIX_Wait
#define MPIP_Waitall MPIX_Waitall
#define MPIP_Waitany MPIX_Waitany
#define MPIP_Waitsome MPIX_Waitsome
#define MPIP_Test MPIX_Test
#define MPIP_Testall MPIX_Testall
#define MPIP_Testany MPIX_Testany
#define MPIP_Testsome MPIX_Testsome

/* Releases that had both sets of names spelt a call as MPIPCL(_Start). */
#define MPIPCL(name) MPIX##name
#define MPIPCL_REQUEST MPIX_Request

#ifdef WITH_DEBUG
#define MPIPCL_DEBUG(...) printf(__VA_ARGS__);
#else
#define MPIPCL_DEBUG(...)
#endif

#endif
