/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/ucx_text.h"

#include <fnmatch.h>
#include <string.h>

#define LOCAL_OR_TCP "tcp|self|posix|sysv|xpmem|cma|knem"

/* Shell patterns for one line. */
static const char *const patterns[UCX_FACTS] = {
    [UCX_TLS_IS_ALL] = "*UCX_TLS=all",
    [UCX_RNDV_SCHEME_AUTO] = "*UCX_RNDV_SCHEME=auto",
    [UCX_HAS_TCP] = "* flags ?? tcp/*",
    [UCX_HAS_POSIX] = "* flags ?? posix/*",
    [UCX_HAS_KNEM] = "* flags ?? knem/*",
    [UCX_HAS_INFINIBAND] = "* flags ?? @(rc|ud|dc)_*/*",
    [UCX_HAS_SHARED_MEMORY] = "* flags ?? @(posix|sysv|xpmem)/memory*",
    [UCX_HAS_FAST_NETWORK] = ("* flags ?? !(" LOCAL_OR_TCP "|cuda_*|gdr_copy|rocm_*|ze_*)/*"),
    [UCX_HAS_RDMA_OR_GPU] = ("* flags ?? !(" LOCAL_OR_TCP ")/*"),
    [UCX_HAS_UNSIGNALLED] = "* flags ?? @(srd|ugni_*)/*",
    [UCX_SENDS_BY_TCP] = "*lane*:tcp/* am?( *)",
};

bool ucx_text_shows(char *text, enum ucx_fact fact)
{
    char *rest;
    const char *line = strtok_r(text, "\n", &rest);
    while (line && fnmatch(patterns[fact], line, FNM_EXTMATCH) != 0)
        line = strtok_r(NULL, "\n", &rest);
    return line != NULL;
}
