#include "gifts.h"

#include "inbox.h"
#include "lobby.h"
#include "pairs.h"
#include "service.h"

typedef enum { GIVEN, TAKEN, INVITED, TALLIES } tally;

static um_status count_today(um_call *call, tally counted, int64_t most) {
    static const char *const names[TALLIES] = {"given", "taken", "invited"};
    int64_t day = um_now(call) / DAY_MS;
    const um_value *today = um_read(call, GIFTS_DOCUMENT).value;
    if (um_int(um_get(today, "day"), 0) != day)
        today = NULL;
    if (um_int(um_get(today, names[counted]), 0) >= most)
        return um_fail(call, "daily_limit", "The limit is %lld a day", (long long)most);
    um_writer *out = um_write(call, GIFTS_DOCUMENT, 1, NULL);
    um_put_int(out, "day", day);
    for (tally each = GIVEN; each < TALLIES; each++)
        um_put_int(out, names[each], um_int(um_get(today, names[each]), 0) + (each == counted));
    return UM_OK;
}

// Both ends check, since a removal or a block may be on its way.
static um_status check_friend(um_call *call, const char *player) {
    if (pair_with(call, player).state != PAIR_FRIENDS)
        return um_fail(call, "not_friends", "That player is not a friend");
    return UM_OK;
}

static const um_value *gift_rules(const um_call *call) {
    return um_get(um_get(current_content(call), "social"), "gifts");
}

um_status gifts_send(um_call *call) {
    const um_value *rules = gift_rules(call);
    um_target to = {.player = text_arg(call, "uuid")};
    if (!rules)
        return um_fail(call, "gifts_off", "This game has no gifts");
    if (check_friend(call, to.player) ||
        count_today(call, GIVEN, um_int(um_get(rules, "perDay"), 0)))
        return UM_STOP;
    um_send(call, to, SOCIAL_RECEIVE_GIFT);
    um_on_refused(call, SOCIAL_GIFT_RETURNED);
    um_put_value(um_reply(call), "goods", um_get(rules, "goods"));
    return um_enclose_goods(call, um_get(rules, "goods"));
}

// The cap holds here too, or a crowd of guests could feed one player. The goods are in the wallet
// already, so the letter only tells of them.
um_status gifts_receive(um_call *call) {
    const um_message *gift = um_message_of(call);
    if (check_friend(call, gift->from.player) ||
        count_today(call, TAKEN, um_int(um_get(gift_rules(call), "perDay"), 0)))
        return UM_STOP;
    return inbox_put(call,
                     &(letter){.kind = "gift", .from = gift->from.player, .data = gift->goods});
}

um_status gifts_returned(um_call *call) {
    const um_message *gift = um_message_of(call);
    um_writer *out = um_push(call, "giftReturned", 0);
    um_put_string(out, "uuid", gift->from.player);
    um_put_string(out, "code", gift->code);
    return UM_OK;
}

um_status gifts_invite(um_call *call) {
    um_target to = {.player = text_arg(call, "uuid")};
    const lobby *rooms = lobby_read(call);
    bool is_seated = false;
    for (size_t i = 0; i < rooms->seating_count; i++)
        is_seated |= um_is(um_arg(call, "roomId"), rooms->seatings[i].room_id);
    if (!is_seated)
        return um_fail(call, "not_in_room", "You have no seat in this room");
    if (check_friend(call, to.player) || count_today(call, INVITED, INVITATIONS_PER_DAY))
        return UM_STOP;
    um_put_value(um_send(call, to, SOCIAL_RECEIVE_INVITATION), "roomId", um_arg(call, "roomId"));
    return UM_OK;
}

um_status gifts_receive_invitation(um_call *call) {
    const char *from = um_message_of(call)->from.player;
    if (check_friend(call, from))
        return UM_STOP;
    return inbox_put(call, &(letter){.kind = "invitation", .from = from, .data = um_payload(call)});
}
