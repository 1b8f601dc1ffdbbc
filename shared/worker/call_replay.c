// The replay that a handler keeps with a score.
#include "worker/call_state.h"

#include "base/log.h"

void call_collect_replay(um_call *self) {
    call_score *score = self->replayed_score;
    self->replayed_score = NULL;
    if (!score)
        return;
    // The score was earned all the same, so a replay that is too long does not refuse the request.
    size_t bytes = writer_finish(&self->replay).size;
    if (bytes > LIMIT_REPLAY_BYTES)
        log_warning("%s: a replay of %zu bytes is over %d, and is not kept",
                    self->input->handler->name, bytes, LIMIT_REPLAY_BYTES);
    score->replay = bytes > LIMIT_REPLAY_BYTES ? (um_text){0} : call_keep(self, &self->replay);
}

um_writer *um_keep_replay(um_call *call, const char *game, uint32_t format, const um_pack *pack) {
    call_result *result = call->result;
    call_collect_replay(call);
    if (result->score_count == 0)
        call_fault(call, "keeps a replay before it has submitted a score");
    else
        call->replayed_score = &result->scores[result->score_count - 1];

    um_writer *out = call_open(&call->replay);
    um_put_string(out, "game", game);
    um_put_int(out, "format", format);
    if (pack)
        um_put_string(out, "pack", um_pack_id(pack));
    um_open_map(out, "run");
    return out;
}
