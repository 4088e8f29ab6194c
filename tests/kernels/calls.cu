/* SPDX-License-Identifier: BSD-3-Clause */
/* All device code in one file, for orderings.py: the library's kernels, and each kind of call. */
#include "kernels.cu"

#include <partix.h>

__global__ void by_thread(const MPIX_Prequest *prequests, int number, int *flag)
{
    MPIX_Pcontribute(number, number, prequests[0]);
    MPIX_Parrived(prequests[1], number, flag);
}

__global__ void by_warp(const MPIX_Prequest *prequests, int number)
{
    MPIX_Pready_warp(number, prequests[0]);
    MPIX_Parrived_wait_warp(prequests[1], number);
    MPIX_Pnext_round_all_warp(number, prequests);
}

__global__ void by_block(const MPIX_Prequest *prequests, int number)
{
    MPIX_Pready_block(number, prequests[0]);
    MPIX_Parrived_wait_block(prequests[1], number);
    MPIX_Pnext_round_all_block(number, prequests);
}
