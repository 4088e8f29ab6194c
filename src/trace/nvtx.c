/* SPDX-License-Identifier: BSD-3-Clause */
#include "trace/nvtx.h"

#include <nvtx3/nvToolsExt.h>

/* NULL unless a tool is attached. */
static nvtxDomainHandle_t domain;

void nvtx_open(void)
{
    if (!domain)
        domain = nvtxDomainCreateA("partix");
}

bool nvtx_attached(void)
{
    return domain != NULL;
}

/* The round or partition number goes in the payload rather than the text, so that a tool's
 * statistics group events by request. */
static nvtxEventAttributes_t describe(char (*text)[96], const struct subject *subject,
                                      enum event_kind kind, uint64_t number)
{
    (void)snprintf(*text, sizeof *text, "%s: %s", event_name(kind),
                   request_name(subject->sends, subject->peer, subject->tag).text);
    return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64,
                                   .payload.ullValue = number,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = *text};
}

uint64_t nvtx_begin_round(const struct subject *subject, uint64_t round)
{
    if (!domain)
        return 0;
    char text[96];
    nvtxEventAttributes_t attributes = describe(&text, subject, EVENT_ROUND, round);
    return nvtxDomainRangeStartEx(domain, &attributes);
}

void nvtx_end_round(uint64_t range)
{
    if (domain)
        nvtxDomainRangeEnd(domain, range);
}

void nvtx_mark(const struct subject *subject, enum event_kind kind, int partition)
{
    if (!domain)
        return;
    char text[96];
    nvtxEventAttributes_t attributes = describe(&text, subject, kind, (uint64_t)partition);
    nvtxDomainMarkEx(domain, &attributes);
}
