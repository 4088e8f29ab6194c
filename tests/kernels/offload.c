/* SPDX-License-Identifier: BSD-3-Clause */
/* An OpenMP offload program, which marks on the host what a target region has computed. */
#include <partix.h>

void produce(double *data, int count, MPIX_Prequest send)
{
#pragma omp target teams distribute parallel for map(from : data [0:count])
    for (int i = 0; i < count; i++) {
        data[i] = i;
#ifdef CALL_IN_TARGET
        MPIX_Pready(i, send);
#endif
    }
    MPIX_Pready_range(0, count - 1, send);
}
