/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes UCX claim CUDA support to the program that links this. */
#include "support/interpose.h"

#include <stdbool.h>
#include <ucp/api/ucp.h>

static bool queried;

INTERPOSE ucs_status_t ucp_context_query(ucp_context_h context_p, ucp_context_attr_t *attr)
{
    ucs_status_t status = NEXT(ucp_context_query)(context_p, attr);
    queried = attr->field_mask == UCP_ATTR_FIELD_MEMORY_TYPES;
    if (queried)
        attr->memory_types |= UCS_BIT(UCS_MEMORY_TYPE_CUDA);
    return status;
}

/* Only the question that follows the query gets a newer version. */
INTERPOSE void ucp_get_version(unsigned *major_version, unsigned *minor_version,
                               unsigned *release_number)
{
    NEXT(ucp_get_version)(major_version, minor_version, release_number);
    *major_version += queried;
    queried = false;
}
