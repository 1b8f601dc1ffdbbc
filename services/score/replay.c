// It reads only what a ranked score has brought to a board, so it cannot show a run in progress.
#include "replay.h"

#include "base/memory.h"
#include "leaderboard.h"
#include "proto/codes/boards.h"
#include "proto/codes/core.h"
#include "store/replays.h"

const um_field replay_fields[] = {
    {.name = "board", .type = UM_FIELD_STRING},
    {.name = "period", .type = UM_FIELD_STRING},
    {.name = "date", .type = UM_FIELD_STRING},
    {.name = "ago", .type = UM_FIELD_INT, .max = INT16_MAX},
    {.name = "uuid", .type = UM_FIELD_STRING},
    {0},
};

um_status replay_get(um_call *call) {
    const um_value *named = um_arg(call, "uuid");
    player_id player;
    if (!player_id_parse(named || !um_player(call) ? um_string(named) : um_text_of(um_player(call)),
                         &player))
        return um_fail(call, CODE_INVALID_PAYLOAD, "uuid must be a row's, from getLeaderboard");
    board_rules rules;
    board_table table;
    if (leaderboard_choose_table(call, &rules, &table) != UM_OK)
        return UM_STOP;

    replay_lookup lookup;
    replays_prepare_lookup(&lookup, &table, player);
    const um_value *found = um_redis_script(call, lookup.script, COUNT_OF(lookup.keys),
                                            lookup.arguments, COUNT_OF(lookup.arguments));
    if (!found)
        return UM_STOP;
    problem why;
    if (!replays_put(um_reply(call), table.board, found, &why))
        return um_fail(call, CODE_REPLAY_NOT_FOUND, "%s", why.text);
    return UM_OK;
}
