/* SPDX-License-Identifier: BSD-3-Clause */
/* Kokkos and RAJA pass one __host__ __device__ lambda to kernels and to host loops. */
#include <partix.h>

template <typename Body> __global__ void for_each_block(Body body)
{
    body(int(blockIdx.x));
}

void exchange(MPIX_Prequest send, MPIX_Prequest receive, bool on_host)
{
    auto body = [=] __host__ __device__(int partition) {
        int flag = 0;
        MPIX_Pready_block(partition, send);
        MPIX_Pready_warp(partition, send);
        MPIX_Pcontribute_block(partition, 2, send);
        MPIX_Pcontribute_warp(partition, 2, send);
        MPIX_Parrived_block(receive, partition, &flag);
        MPIX_Parrived_warp(receive, partition, &flag);
        MPIX_Parrived_wait_block(receive, partition);
        MPIX_Parrived_wait_warp(receive, partition);
        MPIX_Pnext_round_block(send);
        MPIX_Pnext_round_warp(receive);
        const MPIX_Prequest both[] = {send, receive};
        MPIX_Pnext_round_all_block(2, both);
    };
    if (on_host)
        body(0);
#ifndef HOST_ONLY
    else
        for_each_block<<<4, 64>>>(body);
#endif
}
