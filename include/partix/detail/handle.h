/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the caller's view of an MPIX_Prequest, and implements MPIX_Pnext_round_all on an array of
 * them. Not a public API. */
#ifndef PARTIX_DETAIL_HANDLE_H
#define PARTIX_DETAIL_HANDLE_H

PARTIX_INLINE const struct partix_view *partix_view_of(MPIX_Prequest prequest)
{
    PARTIX_CHECK_TARGET();
    return PARTIX_HOST_OR_DEVICE(prequest.host, prequest.device);
}

/* The view of prequests[index]. A short array is read with constant indices, so that a kernel's
 * local array can stay in registers. */
PARTIX_INLINE const struct partix_view *partix_view_at(int count, const MPIX_Prequest prequests[],
                                                       int index)
{
    PARTIX_FORGET_VALUE(index);
    if (count > 4)
        return partix_view_of(prequests[index]);
    const struct partix_view *view = NULL;
    uint32_t wanted = 1U << index;
    PARTIX_FORGET_VALUE(wanted);
    for (int i = 0; i < 4; i++) {
        if (i < count && wanted >> i & 1)
            view = partix_view_of(prequests[i]);
    }
    return view;
}

/* The number of the team's threads in the leader's warp. */
PARTIX_INLINE int partix_lanes(enum partix_team team)
{
    unsigned size = partix_team_size(team);
    return size < 32 ? (int)size : 32;
}

/* Each thread of the leader's warp checks one request, and restarts it if its round is over. Bit i
 * of `pending` stands for request `first` + i. Returns the bits of the requests not restarted. */
PARTIX_INLINE uint32_t partix_restart_finished(int count, const MPIX_Prequest prequests[],
                                               int first, uint32_t pending, enum partix_team team)
{
    unsigned rank = partix_team_rank(team);
    if (rank < 32) {
        bool left = pending >> rank & 1;
        const struct partix_view *view =
            left ? partix_view_at(count, prequests, first + (int)rank) : NULL;
        struct partix_state state = {0, false, false};
        if (view)
            left = partix_try_round(view, &state, true) != PARTIX_DONE;
        pending = partix_warp_ballot(left);
    }
    return partix_team_share(team, pending);
}

/* MPIX_Pnext_round_all. A warp or block first restarts in parallel the requests whose rounds are
 * over, then waits for one of the others, and repeats. */
PARTIX_INLINE int partix_next_rounds(int count, const MPIX_Prequest prequests[],
                                     enum partix_team team)
{
    if (count < 0 || (count > 0 && !prequests))
        return MPI_ERR_ARG;
    bool together = PARTIX_HOST_OR_DEVICE(false, team != PARTIX_THREAD);
    partix_team_sync(team);
    PARTIX_ROLLED
    for (int first = 0; first < count; first += partix_lanes(team)) {
        int group = count - first < partix_lanes(team) ? count - first : partix_lanes(team);
        uint32_t pending = ~0U >> (32 - group);
        PARTIX_ROLLED
        while (pending && (!together || (pending = partix_restart_finished(count, prequests, first,
                                                                           pending, team)))) {
            unsigned last = partix_highest_bit(pending);
            pending ^= 1U << last;
            int error =
                partix_next_round(partix_view_at(count, prequests, first + (int)last), team);
            if (error != MPI_SUCCESS)
                return error;
        }
    }
    return MPI_SUCCESS;
}

#endif
