#include "broker/http/peer.h"

const char peer_declined[] = "it declined the request";

void peer_write(struct peer *peer, const char *bytes, size_t length)
{
    if (length)
        peer->ops->write(peer, bytes, length);
}

bool peer_is_full(const struct peer *peer)
{
    return peer && peer->ops->is_full(peer);
}

void peer_pause(struct peer *peer, bool paused)
{
    if (peer)
        peer->ops->pause(peer, paused);
}

void peer_close(struct peer *peer, enum peer_closing how)
{
    if (peer)
        peer->ops->close(peer, how);
}
