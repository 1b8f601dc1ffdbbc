// Ends a defence run as it stands now. The score is the server's own: the payload has no say.
#include "services/score/defense.h"

#include "game/battle.h"
#include "game/run.h"
#include "proto/codes/run.h"

um_status defense_end(um_call *call) {
    defense_run run;
    profile saved;
    if (defense_read(call, &run) || !profile_read(call, &saved))
        return UM_STOP;
    battle fought;
    battle_fight(&fought, &run, um_now(call), NULL);
    battle_pay_unclaimed(&fought, call, &run);
    defense_change_gold(call, &run, -run.gold, "end", 0);

    saved.saved_gold += run.earned_gold;
    if (run.earned_gold > 0)
        um_journal(call, "savedGold", run.earned_gold, saved.saved_gold, "end", 0);
    if (fought.score > saved.defense_best)
        saved.defense_best = fought.score;
    profile_write(call, &saved);
    um_erase(call, RUN_DOCUMENT);
    um_submit_score(call, game_name(GAME_DEFENSE), fought.score, NULL);

    um_writer *reply = um_reply(call);
    um_put_text(reply, "message", um_wording(call, MESSAGE_GAME_ENDED));
    um_put_int(reply, "score", fought.score);
    um_put_int(reply, "best", saved.defense_best);
    um_put_int(reply, "stage", run.stage->id);
    um_put_bool(reply, "won",
                fought.state == BATTLE_CLEARED && !defense_rules_next_stage(run.rules, run.stage));
    um_put_int(reply, "earnedGold", run.earned_gold);
    um_put_int(reply, "savedGold", saved.saved_gold);
    return UM_OK;
}
