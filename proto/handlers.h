// The handler ids of the contract. Ids from 900 to 999 are internal; 1000 and up are users' own.
#ifndef PROTO_HANDLERS_H
#define PROTO_HANDLERS_H

#define CONTRACT_HANDLERS(X)                      \
    X(PING, 1, "ping")                            \
    X(GAME_START, 2, "gameStart")                 \
    X(GAME_END, 3, "gameEnd")                     \
    X(GET_STATE, 6, "getState")                   \
    X(MOVE_STAGE, 11, "moveStage")                \
    X(PICK_UP_ITEM, 12, "pickUpItem")             \
    X(SEND_JUMPS, 13, "sendJumps")                \
    X(RESUME_RUN, 14, "resumeRun")                \
    X(INIT_TOWER, 21, "initTower")                \
    X(PURCHASE_TOWER, 22, "purchaseTower")        \
    X(UPGRADE_TOWER, 23, "upgradeTower")          \
    X(SELL_TOWER, 24, "sellTower")                \
    X(GET_WAVE, 31, "getWave")                    \
    X(KILL_MONSTER, 32, "killMonster")            \
    X(FIND_PATH, 41, "findPath")                  \
    X(GET_DANGERS, 42, "getDangers")              \
    X(GET_PATH_HISTORY, 43, "getPathHistory")     \
    X(FIND_PATHS, 44, "findPaths")                \
    X(GET_DISTANCE_FIELD, 45, "getDistanceField") \
    X(GET_MAP, 46, "getMap")                      \
    X(LIST_MAPS, 47, "listMaps")                  \
    X(GET_LEADERBOARD, 51, "getLeaderboard")      \
    X(GET_REPLAY, 52, "getReplay")                \
    X(SET_NAME, 53, "setName")                    \
    X(GUEST_LOGIN, 60, "guestLogin")              \
    X(REGISTER, 61, "register")                   \
    X(LOGIN, 62, "login")                         \
    X(REFRESH, 63, "refresh")                     \
    X(LOGOUT, 64, "logout")                       \
    X(CHANGE_PASSWORD, 65, "changePassword")      \
    X(NEW_BOARD, 71, "newBoard")                  \
    X(OPEN_CELL, 72, "openCell")                  \
    X(MARK_CELL, 73, "markCell")                  \
    X(GET_BOARD, 74, "getBoard")                  \
    X(RACE, 81, "race")                           \
    X(GET_WALLET, 91, "getWallet")                \
    X(GET_SHOP, 92, "getShop")                    \
    X(BUY_ITEM, 93, "buyItem")                    \
    X(USE_ITEM, 94, "useItem")                    \
    X(LIST_SAVES, 95, "listSaves")                \
    X(GET_SAVE, 96, "getSave")                    \
    X(PUT_SAVE, 97, "putSave")                    \
    X(DELETE_SAVE, 98, "deleteSave")

enum {
#define X(symbol, id, name) HANDLER_##symbol = (id),
    CONTRACT_HANDLERS(X)
#undef X

    // Client combat's versions of 2, 3, 11, 21 to 24 and 32, which its packs alias to them.
    HANDLER_COMBAT_START = 902,
    HANDLER_COMBAT_END = 903,
    HANDLER_COMBAT_MOVE = 911,
    HANDLER_COMBAT_INIT_TOWERS = 921,
    HANDLER_COMBAT_PURCHASE = 922,
    HANDLER_COMBAT_UPGRADE = 923,
    HANDLER_COMBAT_SELL = 924,
    HANDLER_COMBAT_KILL = 932,

    // A question to the pathfinder: {pack, map, start, goal, walls: [[x, y], ...]}, answered with
    // {found, path: [[x, y], ...]} for four neighbours.
    HANDLER_ROUTE = 941,
    // Sent by the gateway for a new connection. The fields in its reply's `greeting` join the
    // `connection` event.
    HANDLER_GREETING = 951,
    // Sent by the gateway when a connection brings an expired token and a refresh token:
    // {refreshToken}, answered with {token}. It rotates nothing.
    HANDLER_RESUME = 961,

    // Sent by the gateway for an operator: {name, body}. A reply with `adjustment`, which is
    // {uuid, requestId, payload}, is followed by that request to ADJUST on the player's behalf, and
    // then by SETTLE with {requestId, reply}.
    HANDLER_CONSOLE = 971,
    HANDLER_CONSOLE_ADJUST = 972,
    HANDLER_CONSOLE_SETTLE = 973,

    HANDLER_USERS_FIRST = 1000,
};

// Clients cannot call these.
#define handler_is_internal(id) ((id) >= 900 && (id) < HANDLER_USERS_FIRST)
// Nor can a pack's alias lead to these.
#define handler_is_operators(id) ((id) >= HANDLER_CONSOLE && (id) <= HANDLER_CONSOLE_SETTLE)

#endif
