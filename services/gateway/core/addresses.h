// What each address on the public port may cost us: work, new guests, connections and sessions.
// Work is counted in units, one for a small request. Past its allowance an address is refused, and
// since refusing is work too, past a second allowance it is flooding and is not read.
//
// A NULL address has no limits: they are off, or it is a test player's.
#ifndef GATEWAY_ADDRESSES_H
#define GATEWAY_ADDRESSES_H

#include "base/list.h"
#include "base/table.h"
#include "request.h"

#include <netinet/in.h>

enum {
    // Of addresses that hold nothing open. Past it, the longest idle is forgotten.
    ADDRESSES_IDLE_MAX = 65536,
    // Accepted past the limit, to be told why they are refused or to show a test player's token.
    ADDRESS_SPARE_CONNECTIONS = 64,
    ADDRESS_BURST_SECONDS = 2,
    // Wrong console or server keys at once. After those, one a second.
    ADDRESS_WRONG_GUESSES = 10,
    ADDRESS_UNIT_BYTES_IN = 1024,
    ADDRESS_UNIT_BYTES_OF_REPLY = 4096,
};

typedef enum { HOLD_CONNECTION, HOLD_SESSION, HOLD_SHARE, HOLD_KINDS } address_hold_kind;

typedef struct client_address client_address;

// The message being read. Nothing is in hand for ZeroMQ, or between messages.
typedef struct {
    client_address *sender;
    const char *refusal; // why it may not be served, or NULL
    bool is_exempt;
    rate_bucket *charged;
    int64_t charged_us;
} address_message;

typedef struct {
    int64_t units_per_second, guests_per_second, guests_burst;
    size_t open_max; // of connections, and of sessions
    const gateway_time *now;

    table by_network;
    list idle; // oldest first
    size_t idle_count;
    address_message in_hand;

    struct in6_addr untrusted_proxy; // the latest
    int64_t untrusted_until_ms;
} address_book;

// Every limit is scaled from the one for a player, and 0 turns them off. `now` is borrowed.
void addresses_init(address_book *self, int64_t rate_limit, const gateway_time *now);
void addresses_fini(address_book *self);
void addresses_forget_idle(address_book *self);

// An address lasts while anything holds it. One of IPv6 stands for its /64.
client_address *addresses_hold(address_book *self, const struct in6_addr *ip,
                               address_hold_kind kind);
client_address *address_hold(client_address *self, address_hold_kind kind);
void address_release(client_address **self, address_hold_kind kind);
size_t address_held(const client_address *self, address_hold_kind kind);
const struct in6_addr *address_network(const client_address *self);
// It has sent an X-Forwarded-For, and is not a trusted proxy.
void address_note_forwarding(client_address *self);
bool address_is_forwarding(const client_address *self);

// A request says that it was forwarded, and its sender is not a trusted proxy.
void addresses_note_untrusted_proxy(address_book *self, const struct in6_addr *sender);
// Puts nothing unless there has been one in the last ten minutes.
void addresses_put_untrusted_proxy(const address_book *self, um_writer *out, const char *key);

// For work that has been done already, and counts against what the address asks for next.
void address_charge(client_address *self, int64_t units);
// For work that served nothing.
void address_charge_waste(client_address *self, int64_t units);
bool address_is_flooding(const client_address *self);

// Charges for a message and puts it in hand. False if it should be dropped with its connection.
bool addresses_begin_message(address_book *self, client_address *sender, size_t bytes) UM_MUST_USE;
// True if it was exempt.
bool addresses_end_message(address_book *self);
// The message in hand is a test player's or the operator's: it is free, and is not refused.
void addresses_exempt(address_book *self);
// Whether the sender of the message in hand may have another guest.
bool addresses_take_guest(address_book *self) UM_MUST_USE;
// Whether they may try a key, and noting that it was wrong.
bool addresses_may_guess(const address_book *self);
void addresses_count_wrong_guess(address_book *self);

#endif
