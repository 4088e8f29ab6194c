/* SPDX-License-Identifier: BSD-3-Clause */
/* Sends pieces of the single-copy route as control messages. Neither side's round can end while a
 * piece is claimed, so the engine may use both buffers and the log for that piece without the
 * requests' guards. */
#include "pair/forward.h"

#include "pair/pairing.h"

#include <stdlib.h>

struct piece_head {
    struct control_header header;
    struct piece piece;
};

/* A sender sends the piece, and a receiver asks for it. If memory runs out, the message goes
 * without the piece's bytes, and the receiver fails the round. */
static void post(const struct link *link, struct piece piece)
{
    struct piece_head head = {
        {link->sends ? CONTROL_PIECE : CONTROL_PIECE_WANTED, link->peer_id, link->id, 0}, piece};
    char *bytes = link->sends ? malloc(piece.to - piece.from) : NULL;
    if (bytes)
        copy_pack_piece(link, piece, bytes);
    transport_send_control(link->peer, &head, sizeof head, bytes,
                           bytes ? piece.to - piece.from : 0);
    free(bytes);
}

void forward_refused_pieces(void)
{
    for (struct link *link = copy_take_refused(), *next; link; link = next) {
        next = link->copy.next_deferred;
        post(link, link->copy.claim);
    }
}

void forward_read(const struct control_message *message)
{
    const struct piece_head *head = (const void *)message->body;
    struct link *link = link_find(head->header.to);
    bool whole = message->size == sizeof *head + head->piece.to - head->piece.from;
    if (link->sends)
        post(link, head->piece);
    else
        copy_deliver_piece(link, head->piece, whole ? head + 1 : NULL);
}
