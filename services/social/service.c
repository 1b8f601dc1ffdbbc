#include "service.h"

#include "friends.h"
#include "gifts.h"
#include "inbox.h"
#include "lobby.h"
#include "orders.h"
#include "pairs.h"
#include "prizes.h"
#include "promotions.h"
#include "queue.h"
#include "ratings.h"
#include "rooms.h"
#include "terms.h"

#include <umpire/codes.h>
#include <umpire/leaderboard.h>
#include <umpire/live.h>
#include <umpire/rooms.h>

static um_status get_names(um_call *call) {
    const um_value *players = um_arg(call, "players"), *names = um_names(call, players);
    if (!names)
        return UM_STOP;
    um_open_map(um_reply(call), "names");
    for (size_t i = 0; i < um_count(players); i++) {
        um_text player = um_string(um_at(players, i));
        size_t first = 0;
        while (!um_text_equal(player, um_string(um_at(players, first))))
            first++;
        if (first == i)
            um_put_value(um_reply(call), um_copy_text(call, player), um_at(names, i));
    }
    return UM_OK;
}

// The gateway has found no game for the room's id.
static um_status refuse_room(um_call *call) {
    return um_fail(call, CODE_NOT_FOUND, "There is no such room");
}

// clang-format off
#define GAME {"game", UM_FIELD_STRING, true, 1, GAME_BYTES_MAX}
#define STAKE {"stake", UM_FIELD_MAP, false, 0, 0}
#define SEATS {"seats", UM_FIELD_INT, false, 2, UM_SEATS_MAX}
#define OTHER_PLAYER {"uuid", UM_FIELD_STRING, true, 36, 36}
#define ROOM_ID {"roomId", UM_FIELD_STRING, true, 0, 0}

#define ON_PLAYER(its_id, its_name, function) \
    .id = (its_id), .name = (its_name), .run = (function), \
    .documents = UM_DOCUMENTS(LOBBY_DOCUMENT, RATINGS_DOCUMENT, PAIRS_DOCUMENT)
#define ON_FRIENDS(its_id, its_name, function) \
    .id = (its_id), .name = (its_name), .run = (function), \
    .documents = UM_DOCUMENTS(PAIRS_DOCUMENT, LOBBY_DOCUMENT, GIFTS_DOCUMENT, INBOX_DOCUMENT)
#define ON_QUEUE(its_id, its_name, function) \
    .id = (its_id), .name = (its_name), .run = (function), .access = UM_INTERNAL, \
    .record.kind = QUEUE_KIND, .documents = UM_DOCUMENTS(QUEUE_DOCUMENT)
#define BY_GAME(its_id, its_name, its_kind) \
    .id = (its_id), .name = (its_name), .kind = (its_kind), .run = refuse_room, \
    .fields = UM_FIELDS(ROOM_ID), .routed_by = "roomId"

#define LETTER_ID {"id", UM_FIELD_STRING, true, 0, 0}
#define MAIL_FIELDS \
    {"text", UM_FIELD_STRING, false, 0, UM_LETTER_TEXT_BYTES_MAX}, {"goods", UM_FIELD_MAP, false, 0, 0}
#define CODE_FIELDS UM_FIELDS({"code", UM_FIELD_STRING, true, 0, 0})
#define PRIZE_FIELDS \
    UM_FIELDS({"board", UM_FIELD_STRING, true, 0, 0}, {"period", UM_FIELD_STRING, true, 0, 0})
#define CODES_DOCUMENTS UM_DOCUMENTS(CODES_DOCUMENT, USES_DOCUMENT)

#define ON_INBOX(its_id, its_name, function) \
    .id = (its_id), .name = (its_name), .run = (function), \
    .documents = UM_DOCUMENTS(INBOX_DOCUMENT, USES_DOCUMENT)
#define ORDER(its_id, its_name, function, its_kind) \
    .id = (its_id), .name = (its_name), .run = orders_run, .access = UM_FOR_SERVER, \
    .context = &(const order){its_name, function, its_kind}, .record.kind = (its_kind)
#define LISTING(its_id, its_name, function) \
    .id = (its_id), .name = (its_name), .run = (function), .access = UM_FOR_SERVER, \
    .kind = UM_SHARED, .flags = UM_ANONYMOUS | UM_LARGE_REPLY
#define MAKING(its_id, its_name, function, its_kind) \
    .id = (its_id), .name = (its_name), .run = (function), .access = UM_INTERNAL, \
    .record = {.kind = (its_kind), .create = true}

static const um_handler handlers[] = {
    {ON_PLAYER(SOCIAL_CREATE_ROOM, "createRoom", rooms_create),
     .fields = UM_FIELDS(GAME, STAKE, SEATS, {"options", UM_FIELD_MAP, false, 0, 0})},
    {ON_PLAYER(SOCIAL_LIST_ROOMS, "listRooms", rooms_list), .kind = UM_READ},
    {ON_PLAYER(SOCIAL_FIND_MATCH, "findMatch", rooms_find_match),
     .fields = UM_FIELDS(GAME, STAKE, SEATS)},
    {ON_PLAYER(SOCIAL_CANCEL_MATCH, "cancelMatch", rooms_cancel_match), .fields = UM_FIELDS(GAME)},
    {.id = SOCIAL_GET_NAMES, .name = "getNames", .kind = UM_READ, .run = get_names,
     .fields = UM_FIELDS({"players", UM_FIELD_ARRAY, true, 0, UM_NAMES_MAX})},

    {ON_FRIENDS(SOCIAL_GET_FRIEND_CODE, "getFriendCode", friends_get_code),
     .fields = UM_FIELDS({"replace", UM_FIELD_BOOL, false, 0, 0})},
    {ON_FRIENDS(SOCIAL_ASK_FRIEND, "askFriend", friends_ask),
     .fields = UM_FIELDS({"code", UM_FIELD_STRING, true, 1, 64})},
    {ON_FRIENDS(SOCIAL_ACCEPT_FRIEND, "acceptFriend", friends_accept),
     .fields = UM_FIELDS(OTHER_PLAYER)},
    {ON_FRIENDS(SOCIAL_REMOVE_FRIEND, "removeFriend", friends_remove),
     .fields = UM_FIELDS(OTHER_PLAYER)},
    {ON_FRIENDS(SOCIAL_BLOCK_PLAYER, "blockPlayer", friends_block),
     .fields = UM_FIELDS(OTHER_PLAYER)},
    {ON_FRIENDS(SOCIAL_UNBLOCK_PLAYER, "unblockPlayer", friends_unblock),
     .fields = UM_FIELDS(OTHER_PLAYER)},
    {ON_FRIENDS(SOCIAL_LIST_FRIENDS, "listFriends", friends_list), .kind = UM_READ},
    {ON_FRIENDS(SOCIAL_INVITE_FRIEND, "inviteFriend", gifts_invite),
     .fields = UM_FIELDS(OTHER_PLAYER, ROOM_ID)},
    {ON_FRIENDS(SOCIAL_SEND_GIFT, "sendGift", gifts_send), .fields = UM_FIELDS(OTHER_PLAYER)},
    {ON_FRIENDS(SOCIAL_HEAR_FRIEND, "hearFriend", friends_hear), .access = UM_INTERNAL},
    {ON_FRIENDS(SOCIAL_FRIEND_UNHEARD, "friendUnheard", friends_unheard), .access = UM_INTERNAL},
    {ON_FRIENDS(SOCIAL_RECEIVE_INVITATION, "receiveInvitation", gifts_receive_invitation),
     .access = UM_INTERNAL},
    {ON_FRIENDS(SOCIAL_RECEIVE_GIFT, "receiveGift", gifts_receive), .access = UM_INTERNAL},
    {ON_FRIENDS(SOCIAL_GIFT_RETURNED, "giftReturned", gifts_returned), .access = UM_INTERNAL},
    {MAKING(SOCIAL_KEEP_CODE, "keepFriendCode", friends_keep_code, FRIEND_CODE_KIND),
     .documents = UM_DOCUMENTS(FRIEND_CODE_DOCUMENT)},

    {BY_GAME(UM_ROOM_JOIN, "joinRoom", UM_CHANGE)},
    {BY_GAME(UM_ROOM_LEAVE, "leaveRoom", UM_CHANGE)},
    {BY_GAME(UM_ROOM_MOVE, "move", UM_CHANGE)},
    {BY_GAME(UM_ROOM_GET, "getRoom", UM_READ)},
    {BY_GAME(UM_ROOM_WATCH, "watchRoom", UM_CHANGE)},
    {BY_GAME(UM_ROOM_ADD_BOT, "addBot", UM_CHANGE)},
    {BY_GAME(UM_ROOM_REMATCH, "rematch", UM_CHANGE)},

    {ON_PLAYER(UM_ROOM_SEAT, "takeSeat", rooms_seat), .access = UM_INTERNAL},
    {ON_PLAYER(UM_ROOM_RELEASE, "releaseSeat", rooms_release), .access = UM_INTERNAL},
    {ON_PLAYER(SOCIAL_UNSEAT, "seatRefused", rooms_unseat), .access = UM_INTERNAL},
    {ON_PLAYER(SOCIAL_TICKET_DUE, "ticketDue", rooms_ticket_due), .access = UM_INTERNAL},
    {ON_PLAYER(SOCIAL_TICKET_LOST, "ticketLost", rooms_ticket_lost), .access = UM_INTERNAL},

    {ON_QUEUE(SOCIAL_ENTER_QUEUE, "enterQueue", queue_enter), .record.create = true},
    {ON_QUEUE(SOCIAL_LEAVE_QUEUE, "leaveQueue", queue_leave)},
    {ON_QUEUE(SOCIAL_WIDEN_QUEUE, "widenQueue", queue_widen)},
    {ON_QUEUE(SOCIAL_MATCH_REFUSED, "matchRefused", queue_match_refused)},

    {ON_INBOX(SOCIAL_GET_INBOX, "getInbox", inbox_list), .kind = UM_READ, .flags = UM_LARGE_REPLY},
    {ON_INBOX(SOCIAL_CLAIM_LETTER, "claimLetter", inbox_claim), .fields = UM_FIELDS(LETTER_ID)},
    {ON_INBOX(SOCIAL_DELETE_LETTER, "deleteLetter", inbox_delete), .fields = UM_FIELDS(LETTER_ID)},
    {ON_INBOX(SOCIAL_RECEIVE_LETTER, "receiveLetter", inbox_receive), .access = UM_INTERNAL},
    {ORDER(SOCIAL_MAIL_PLAYER, "mailPlayer", orders_mail_player, NULL),
     .documents = UM_DOCUMENTS(INBOX_DOCUMENT), .fields = UM_FIELDS(MAIL_FIELDS)},
    {ORDER(SOCIAL_MAIL_ALL, "mailAll", orders_mail_all, MAIL_KIND), .record.key = UM_ONLY_KEY,
     .record.create = true, .documents = UM_DOCUMENTS(MAIL_DOCUMENT),
     .fields = UM_FIELDS(MAIL_FIELDS, {"days", UM_FIELD_INT, false, 1, MAIL_DAYS_MAX},
                         {"newPlayers", UM_FIELD_BOOL, false, 0, 0})},
    {ORDER(SOCIAL_WITHDRAW_MAIL, "withdrawMail", orders_withdraw_mail, MAIL_KIND),
     .record.key = UM_ONLY_KEY, .documents = UM_DOCUMENTS(MAIL_DOCUMENT),
     .fields = UM_FIELDS(LETTER_ID)},
    {LISTING(SOCIAL_LIST_MAIL, "listMail", orders_list_mail)},

    {ON_INBOX(SOCIAL_REDEEM_CODE, "redeemCode", promotions_redeem), .fields = CODE_FIELDS,
     .flags = UM_FORGETS_REFUSALS},
    {MAKING(SOCIAL_TAKE_CODE, "takeCode", promotions_take, CODES_KIND), .documents = CODES_DOCUMENTS},
    {ON_INBOX(SOCIAL_CODE_REFUSED, "codeRefused", promotions_refused), .access = UM_INTERNAL},
    {ORDER(SOCIAL_OPEN_CODE, "openCode", promotions_open, CODES_KIND), .record.key = UM_ONLY_KEY,
     .record.create = true, .documents = CODES_DOCUMENTS, .fields = CODE_FIELDS},
    {ORDER(SOCIAL_END_CODE, "endCode", promotions_end, CODES_KIND), .record.key = UM_ONLY_KEY,
     .record.create = true, .documents = CODES_DOCUMENTS, .fields = CODE_FIELDS},
    {LISTING(SOCIAL_LIST_CODES, "listCodes", promotions_list)},

    {MAKING(SOCIAL_WATCH_PRIZES, "watchPrizes", prizes_watch, PRIZES_KIND)},
    {MAKING(SOCIAL_REVIEW_PRIZES, "reviewPrizes", prizes_review, PRIZES_KIND),
     .documents = PRIZES_DOCUMENTS},
    {ORDER(SOCIAL_SET_PRIZES, "setPrizes", prizes_set, PRIZES_KIND), .record.key = "board",
     .record.create = true, .documents = PRIZES_DOCUMENTS, .fields = PRIZE_FIELDS},
    {ORDER(SOCIAL_REMOVE_PRIZES, "removePrizes", prizes_remove, PRIZES_KIND), .record.key = "board",
     .documents = PRIZES_DOCUMENTS, .fields = PRIZE_FIELDS},
    {LISTING(SOCIAL_LIST_PRIZES, "listPrizes", prizes_list)},
    {0},
};
// clang-format on

const um_service social_service = {
    .name = "social", .handlers = handlers, .on_pack = prizes_on_pack};
