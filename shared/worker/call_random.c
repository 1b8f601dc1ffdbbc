// A call's random numbers: a ChaCha20 stream keyed by the cluster's secret and the request's id.
// A second run draws the same ones, so a crash or a conflict is never a second roll of the dice.
#include "worker/call_state.h"

#include <sodium.h>

static uint8_t next_byte(um_call *call) {
    static const uint8_t nonce[crypto_stream_chacha20_NONCEBYTES], zeros[CALL_RANDOM_BLOCK_BYTES];
    uint64_t at = call->random.bytes_drawn++;
    if (at == 0)
        crypto_generichash(call->random.key, sizeof call->random.key,
                           (const uint8_t *)&call->input->uid, sizeof call->input->uid,
                           call->host->secret, sizeof call->host->secret);
    if (at % sizeof zeros == 0)
        crypto_stream_chacha20_xor_ic(call->random.block, zeros, sizeof zeros, nonce,
                                      at / sizeof zeros, call->random.key);
    return call->random.block[at % sizeof zeros];
}

void um_random_bytes(um_call *call, void *out, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)out)[i] = next_byte(call);
}

uint32_t um_random(um_call *call, uint32_t bound) {
    if (bound == 0)
        return 0;
    // Draws below this would favour the small results.
    uint32_t fair_from = -bound % bound, draw;
    do
        um_random_bytes(call, &draw, sizeof draw);
    while (draw < fair_from);
    return draw % bound;
}
