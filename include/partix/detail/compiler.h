/* SPDX-License-Identifier: BSD-3-Clause */
/* Macros that let one inline function compile as C, as C++ and as device code. Not a public API. */
#ifndef PARTIX_DETAIL_COMPILER_H
#define PARTIX_DETAIL_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PARTIX_API __attribute__((visibility("default")))

/* __CUDA_ARCH__ alone does not mean CUDA code: clang's OpenMP offload defines it too. */
#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
#define PARTIX_ON_DEVICE
#define PARTIX_HOST_OR_DEVICE(host, device) (device)
#else
#define PARTIX_HOST_OR_DEVICE(host, device) (host)
#endif

/* The emulator compiles the device code for a CPU, where there is no PTX. */
#if defined(PARTIX_ON_DEVICE) && !defined(PARTIX_EMULATOR)
#define PARTIX_HAS_PTX
#endif

/* Device functions are always inlined, because a real call would give the kernel a stack. */
#if defined(PARTIX_HAS_PTX)
#define PARTIX_INLINE static inline __attribute__((always_inline)) __host__ __device__
#elif defined(__CUDACC__)
#define PARTIX_INLINE static inline __host__ __device__
#else
#define PARTIX_INLINE static inline
#endif

/* PARTIX_ROLLED keeps a loop from being unrolled, which would cost the user's kernel registers. */
#ifdef PARTIX_HAS_PTX
#define PARTIX_ROLLED _Pragma("unroll 1")
#else
#define PARTIX_ROLLED
#endif

/* Hides a pointer or a 32-bit value from the optimiser. The compiler must load or compute again
 * whatever it derived from the value, and so does not keep those results in registers. */
#ifdef PARTIX_HAS_PTX
#define PARTIX_FORGET_POINTER(pointer) asm volatile("" : "+l"(pointer) : : "memory")
#define PARTIX_FORGET_VALUE(value) asm volatile("" : "+r"(value))
#else
#define PARTIX_FORGET_POINTER(pointer) (void)(pointer)
#define PARTIX_FORGET_VALUE(value) (void)(value)
#endif

/* Makes a call a compile-time error on a target that does not support it. An #error would also
 * reject files that include the header only for host code. The asm string is invalid PTX, which the
 * assembler quotes in its error message. */
#if defined(PARTIX_HAS_PTX) && __CUDA_ARCH__ < 800
#define PARTIX_CHECK_TARGET()                                                                      \
    asm volatile("\"partix: a call in a kernel needs -arch=sm_80 or later\"")
#elif !defined(__CUDACC__) && (defined(__NVPTX__) || defined(__AMDGCN__))
__attribute__((
    error("partix: calls on a Prequest do not work in an OpenMP target region; make them "
          "on the host, or in a CUDA kernel"))) void
partix_call_in_target_region(void);
#define PARTIX_CHECK_TARGET() partix_call_in_target_region()
#else
#define PARTIX_CHECK_TARGET() (void)0
#endif

#endif
