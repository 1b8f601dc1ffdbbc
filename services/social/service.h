// The worker for what players do with each other. It knows no game.
#ifndef SOCIAL_SERVICE_H
#define SOCIAL_SERVICE_H

#include <umpire/umpire.h>

// Beside those in umpire/rooms.h.
enum {
    SOCIAL_CREATE_ROOM = 301,
    SOCIAL_LIST_ROOMS = 306,
    SOCIAL_FIND_MATCH = 311,
    SOCIAL_CANCEL_MATCH = 312,
    SOCIAL_GET_NAMES = 313,

    SOCIAL_GET_FRIEND_CODE = 314,
    SOCIAL_ASK_FRIEND = 315,
    SOCIAL_ACCEPT_FRIEND = 316,
    SOCIAL_REMOVE_FRIEND = 317,
    SOCIAL_BLOCK_PLAYER = 318,
    SOCIAL_UNBLOCK_PLAYER = 319,
    SOCIAL_LIST_FRIENDS = 320,
    SOCIAL_INVITE_FRIEND = 321,
    SOCIAL_SEND_GIFT = 322,
    // Their messages.
    SOCIAL_KEEP_CODE = 334,
    SOCIAL_HEAR_FRIEND = 335,
    SOCIAL_FRIEND_UNHEARD = 336,
    SOCIAL_RECEIVE_INVITATION = 337,
    SOCIAL_RECEIVE_GIFT = 338,
    SOCIAL_GIFT_RETURNED = 339,

    // Messages and timers on a player.
    SOCIAL_UNSEAT = 392,
    SOCIAL_TICKET_DUE = 393,
    SOCIAL_TICKET_LOST = 394,
    // On a queue.
    SOCIAL_ENTER_QUEUE = 395,
    SOCIAL_LEAVE_QUEUE = 396,
    SOCIAL_WIDEN_QUEUE = 397,
    SOCIAL_MATCH_REFUSED = 398,
};

// Mail, promotion codes and prizes.
enum {
    SOCIAL_GET_INBOX = 343,
    SOCIAL_CLAIM_LETTER,
    SOCIAL_DELETE_LETTER,
    SOCIAL_REDEEM_CODE,

    // For the user's server, and the console.
    SOCIAL_MAIL_PLAYER = 347,
    SOCIAL_MAIL_ALL,
    SOCIAL_WITHDRAW_MAIL,
    SOCIAL_LIST_MAIL,
    SOCIAL_OPEN_CODE,
    SOCIAL_END_CODE,
    SOCIAL_LIST_CODES,
    SOCIAL_SET_PRIZES,
    SOCIAL_REMOVE_PRIZES,
    SOCIAL_LIST_PRIZES,

    SOCIAL_RECEIVE_LETTER = 357,
    SOCIAL_TAKE_CODE,
    SOCIAL_CODE_REFUSED,
    SOCIAL_WATCH_PRIZES,
    SOCIAL_REVIEW_PRIZES,

    CONSOLE_LOG = 973, // the `console` worker's
};

extern const um_service social_service;

static inline const um_value *current_content(const um_call *call) {
    return um_pack_content(um_current_pack(call));
}

static inline const char *text_arg(um_call *call, const char *name) {
    return um_copy_text(call, um_string(um_arg(call, name)));
}

#endif
