/* SPDX-License-Identifier: BSD-3-Clause */
/* A driver that loads and starts, but lacks all other functions. */
int cuInit(unsigned flags)
{
    return (int)flags;
}
