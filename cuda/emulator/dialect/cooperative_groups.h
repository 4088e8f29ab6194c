/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes the place of CUDA's header. */
#ifndef PARTIX_CUDA_EMULATOR_DIALECT_COOPERATIVE_GROUPS_H
#define PARTIX_CUDA_EMULATOR_DIALECT_COOPERATIVE_GROUPS_H

#include "emulator.h"

namespace cooperative_groups
{

struct this_grid {
    void sync() const
    {
        emulator_sync_grid();
    }
};

} // namespace cooperative_groups

#endif
