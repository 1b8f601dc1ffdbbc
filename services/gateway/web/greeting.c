#include "greeting.h"

#include "../core/identity.h"
#include "proto/handlers.h"

void greeting_begin(web_site *site, gateway_peer *peer, const token_claims *claims) {
    gateway *core = site->core;
    token_claims renewed = *claims;
    identity_renew(core, &renewed);
    audience_identify(&core->audience, peer, &renewed, core->now.steady_ms);
    gateway_make_request(core, peer, GREETING_TAG, HANDLER_GREETING, NULL);
}

void greeting_finish(web_site *site, gateway_peer *peer, um_text reply) {
    if (!peer->player)
        return;
    player_uuid uuid = player_id_format(peer->claims.player);
    token_text token = token_sign(&site->core->keys, &peer->claims);
    um_writer data = {0};
    um_open_map(&data, NULL);
    um_put_string(&data, "uuid", uuid.string);
    um_put_string(&data, "token", token.string);
    const um_value *fields = um_get(site_decode(site, reply), "greeting");
    for (size_t i = 0; i < um_count(fields); i++) {
        um_put_key(&data, um_key_at(fields, i));
        um_put_value(&data, NULL, um_at(fields, i));
    }
    gateway_push event = {um_text_of("connection"), writer_finish(&data)};
    peer->transport->push(peer, &event, peer->claims.player);
    writer_fini(&data);
}
