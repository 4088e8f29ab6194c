/* SPDX-License-Identifier: BSD-3-Clause */
/* An NVTX tool that appends each call to the file $TEST_NVTX_LOG. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int log_file;
static char our_domain;

static void note(const char *call, uint64_t range, const nvtxEventAttributes_t *event)
{
    dprintf(log_file, "%s|%d.%" PRIu64 "|%s|%" PRIu64 "\n", call, getpid(), range,
            event ? event->message.ascii : "", event ? event->payload.ullValue : 0);
}

static nvtxDomainHandle_t create_domain(const char *name)
{
    return strcmp(name, "partix") == 0 ? (nvtxDomainHandle_t)&our_domain : NULL;
}

static nvtxRangeId_t start_range(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    static _Atomic uint64_t ranges;
    uint64_t range = ++ranges;
    if (domain)
        note("start", range, event);
    return range;
}

static void end_range(nvtxDomainHandle_t domain, nvtxRangeId_t range)
{
    if (domain)
        note("end", range, NULL);
}

static void mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    if (domain)
        note("mark", 0, event);
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    const char *path = getenv("TEST_NVTX_LOG");
    NvtxFunctionTable table;
    unsigned size;
    if (!path || !callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size))
        return 0;
    log_file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    *table[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
    *table[NVTX_CBID_CORE2_DomainRangeStartEx] = (NvtxFunctionPointer)start_range;
    *table[NVTX_CBID_CORE2_DomainRangeEnd] = (NvtxFunctionPointer)end_range;
    *table[NVTX_CBID_CORE2_DomainMarkEx] = (NvtxFunctionPointer)mark;
    return log_file >= 0;
}
