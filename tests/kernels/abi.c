/* SPDX-License-Identifier: BSD-3-Clause */
/* Programs have the layout of a Prequest's memory compiled in. This pins it. */
#include <partix.h>

#include <stdio.h>

/* A call of any version uses these to report a wrong version, so they must never move. */
_Static_assert(offsetof(struct partix_view, request) == 0 &&
                   offsetof(struct partix_view, control) == 8 &&
                   offsetof(struct partix_view, counters) == 32 &&
                   offsetof(struct partix_view, abi) == 71 &&
                   offsetof(struct partix_block, counters.failed) == 272 &&
                   offsetof(struct partix_control_block, misuse) == 272 && PARTIX_WRONG_ABI == 8,
               "compiled calls could no longer report that they need recompiling");

#define VIEW(member) offsetof(struct partix_view, member)
#define JOB(member) offsetof(struct partix_job, member)
#define DIRECT(member) offsetof(struct partix_direct, member)
#define CONTROL(member) offsetof(struct partix_control_block, member)
#define COUNTERS(member) offsetof(struct partix_counters, member)
#define NODE(member) offsetof(struct partix_node, member)

/* clang-format off */
static const uint64_t facts[] = {
    VIEW(flags), VIEW(marked), VIEW(contributed), VIEW(partitions), VIEW(sends), VIEW(no_peer),
    VIEW(copies), VIEW(staging), offsetof(struct partix_block, counters),
    JOB(to), JOB(from), JOB(unit), JOB(pieces), JOB(claimed), JOB(copied), JOB(done), JOB(flags),
    JOB(reports), JOB(partitions), JOB(shift), JOB(scope),
    DIRECT(offered), DIRECT(granted), DIRECT(copy_status), sizeof(struct partix_direct),
    CONTROL(started), CONTROL(finished), CONTROL(cached), CONTROL(outcome), CONTROL(direct),
    CONTROL(copy_status.help), CONTROL(copy_status.granted),
    COUNTERS(owned), COUNTERS(recent), COUNTERS(direct_from), COUNTERS(direct_done),
    COUNTERS(direct), COUNTERS(asking), COUNTERS(answer), COUNTERS(done), COUNTERS(granted),
    NODE(offset), NODE(position), NODE(length), NODE(stride), NODE(table), NODE(body),
    NODE(pieces), sizeof(struct partix_node), offsetof(struct partix_layout, grain),
    sizeof(struct partix_layout), offsetof(struct partix_buffer, layout), sizeof(MPIX_Prequest),
    PARTIX_PIECE, PARTIX_REPORTS, PARTIX_READY, PARTIX_IN_PLACE, PARTIX_BY_CPU, PARTIX_MOVED,
    PARTIX_FAILED, PARTIX_SYSTEM, PARTIX_STARTED_TWICE};
/* clang-format on */

/* The hash of the facts in each version. A new hash needs a new version. */
static const uint64_t hashes[] = {[1] = UINT64_C(0x9bf0170d4ad9fd26)};

int main(void)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof facts / sizeof facts[0]; i++)
        hash = (hash ^ facts[i]) * UINT64_C(0x100000001b3) + 1;
    _Static_assert(PARTIX_DEVICE_ABI + 1 == sizeof hashes / sizeof hashes[0], "add the new hash");
    if (hash == hashes[PARTIX_DEVICE_ABI])
        return 0;
    printf("the layout has changed: raise PARTIX_DEVICE_ABI, and add the hash %#llx\n",
           (unsigned long long)hash);
    return 1;
}
