/* SPDX-License-Identifier: BSD-3-Clause */
/* The library's own kernels, in place of the fat binary that it loads. */
#include "dialect.h"

#include "copy.h"
#define copy_wide checked<copy_wide>
#define copy_bytes(...) (check_copy(__VA_ARGS__), copy_bytes(__VA_ARGS__))
#include "kernels.cu" // NOLINT(bugprone-suspicious-include)

#include <cstring>

template <typename Argument, void (*kernel)(Argument)>
static constexpr CUfunc_st function(const char *name)
{
    return {name, [](const void *argument) { kernel(*static_cast<const Argument *>(argument)); },
            sizeof(Argument)};
}

template <typename Argument> Argument argument_of(void (*)(Argument));

#define FUNCTION(kernel) function<decltype(argument_of(kernel)), kernel>(#kernel)

CUfunction module_function(const char *name)
{
    static CUfunc_st functions[] = {FUNCTION(partix_start_kernel), FUNCTION(partix_finish_kernel),
                                    FUNCTION(partix_mark_kernel),  FUNCTION(partix_claim_kernel),
                                    FUNCTION(partix_copy_kernel),  FUNCTION(partix_catch_up_kernel),
                                    FUNCTION(partix_work_kernel),  FUNCTION(partix_move_kernel),
                                    FUNCTION(partix_probe_kernel)};
    for (CUfunc_st &candidate : functions)
        if (std::strcmp(candidate.name, name) == 0)
            return &candidate;
    return nullptr;
}
