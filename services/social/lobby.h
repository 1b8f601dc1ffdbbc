// A player's rooms and match tickets, as their record keeps them.
#ifndef SOCIAL_LOBBY_H
#define SOCIAL_LOBBY_H

#include <umpire/umpire.h>

// {seatings: [{roomId, nonce, at, ticket?, cancelled?}], ended: [roomId], tickets: [ticket],
//  lastTicket}, where a ticket is {number, since, terms}.
#define LOBBY_DOCUMENT "um:rooms"

enum { LOBBY_ROOMS_MAX = 50, LOBBY_ENDED_MAX = 10, LOBBY_TICKETS_MAX = 16 };
// Until then, a room that does not show a seating may only be waiting for its message.
enum { LOBBY_SETTLED_MS = 10 * 60 * 1000 };

typedef struct {
    int64_t number; // rises, so that a queue can tell the later of two
    int64_t since_ms;
    const um_value *terms; // NULL for no ticket
} match_ticket;

typedef struct {
    const char *room_id;
    int64_t nonce, at_ms;
    // The one that it took, until the player asks again. It goes back if the room never starts,
    match_ticket ticket;
    bool is_cancelled; // unless they have tried to cancel it
} lobby_seating;

// Each list has the oldest first.
typedef struct {
    um_call *call;
    lobby_seating seatings[LOBBY_ROOMS_MAX];
    const char *ended[LOBBY_ENDED_MAX];
    match_ticket tickets[LOBBY_TICKETS_MAX];
    size_t seating_count, ended_count, ticket_count;
    int64_t last_ticket;
} lobby;

lobby *lobby_read(um_call *call);
void lobby_write(const lobby *self);

// Each is NULL if there is none.
lobby_seating *lobby_find_seating(lobby *self, const char *room_id, int64_t nonce);
lobby_seating *lobby_find_match(lobby *self, const char *game);
match_ticket *lobby_find_ticket(lobby *self, const char *game);

// Refuses the call if the player has too many rooms, once those that have vanished are dropped.
um_status lobby_check_capacity(lobby *self) UM_MUST_USE;
void lobby_remove_seating(lobby *self, lobby_seating *seating);
void lobby_remove_ticket(lobby *self, match_ticket *ticket);
void lobby_add_ended(lobby *self, const char *room_id);

// The player's seat at a room's `table`, or UM_NO_SEAT.
int lobby_seat_at(const lobby *self, const um_value *table);

#endif
