/* SPDX-License-Identifier: BSD-3-Clause */
/* What lets one inline function compile as C, as C++ and for the device. */
#ifndef PARTIX_COMPILER_H
#define PARTIX_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PARTIX_API __attribute__((visibility("default")))

#ifdef __CUDACC__
#define PARTIX_INLINE static inline __host__ __device__
#else
#define PARTIX_INLINE static inline
#endif

/* PARTIX_ROLLED keeps a loop from being unrolled, which would cost the user's kernel registers. */
#ifdef __CUDA_ARCH__
#define PARTIX_HOST_OR_DEVICE(host, device) (device)
#define PARTIX_ROLLED _Pragma("unroll 1")
#else
#define PARTIX_HOST_OR_DEVICE(host, device) (host)
#define PARTIX_ROLLED
#endif

#endif
