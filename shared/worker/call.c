#include "worker/call.h"

#include "base/log.h"
#include "codec/decode.h"
#include "codec/scan.h"
#include "store/boards.h"
#include "umpire/codes.h"
#include "umpire/leaderboard.h"
#include "worker/declarations.h"
#include "worker/draft.h"
#include "worker/post.h"

#include <math.h>
#include <sodium.h>
#include <stdlib.h>

enum { RANDOM_BLOCK_BYTES = 64, DIGEST_BYTES = 16 };

struct um_call {
    const call_host *host;
    const call_input *input;
    call_result *result;
    bool has_stopped;
    player_uuid uuid;
    player_draft *draft;
    call_post *post;
    size_t recipient_count;

    um_writer reply, push_data, question, replay;
    call_score *replayed_score; // the one whose replay is being written

    struct {
        uint8_t key[CALL_SECRET_BYTES];
        uint8_t block[RANDOM_BLOCK_BYTES];
        uint64_t bytes_drawn;
    } random;
};

static const char *keep_string(um_call *self, const char *string) {
    return string ? um_copy_text(self, um_text_of(string)) : NULL;
}

um_call *call_new(const call_host *host) {
    um_call *self = um_memory_new(1, sizeof *self);
    self->host = host;
    self->draft = draft_new();
    self->post = post_new();
    return self;
}

void call_destroy(um_call **self) {
    um_call *call = *self;
    if (!call)
        return;
    writer_fini(&call->reply);
    writer_fini(&call->push_data);
    writer_fini(&call->question);
    writer_fini(&call->replay);
    draft_destroy(&call->draft);
    post_destroy(&call->post);
    free(call);
    *self = NULL;
}

const call_host *call_host_of(const um_call *self) {
    return self->host;
}

const call_input *call_input_of(const um_call *self) {
    return self->input;
}

const call_result *call_result_of(const um_call *self) {
    return self->result;
}

const um_handler *call_handler(const um_call *self) {
    return self->input->handler;
}

player_draft *call_draft(const um_call *self) {
    return self->draft;
}

call_post *call_post_of(const um_call *self) {
    return self->post;
}

// --- Stopping

bool call_has_stopped(const um_call *self) {
    return self->has_stopped;
}

bool call_stop(um_call *self, call_outcome outcome) {
    if (self->has_stopped)
        return false;
    self->has_stopped = true;
    self->result->outcome = outcome;
    return true;
}

um_status call_defer(um_call *self, void *ticket) {
    if (call_stop(self, CALL_DEFERRED))
        self->result->ticket = ticket;
    return UM_STOP;
}

static void refuse(um_call *self, const char *code, const char *message) {
    if (!call_stop(self, CALL_REFUSED))
        return;
    self->result->code = keep_string(self, code);
    self->result->message = keep_string(self, message);
}

// In a receipt, an empty code would read as a success.
static bool is_code(const char *code) {
    size_t size = code ? strspn(code, "abcdefghijklmnopqrstuvwxyz0123456789_") : 0;
    return size > 0 && size <= CALL_CODE_BYTES_MAX && code[size] == '\0';
}

um_status um_fail(um_call *call, const char *code, const char *format, ...) {
    if (!is_code(code)) {
        call_fault(call, "refuses with the code '%s', which is not 1 to %d bytes of snake_case",
                   code ? code : "", CALL_CODE_BYTES_MAX);
        return UM_STOP;
    }
    um_problem message;
    va_list arguments;
    va_start(arguments, format);
    um_problem_vdescribe(&message, format, arguments);
    va_end(arguments);
    refuse(call, code, message.text);
    return UM_STOP;
}

void call_fault(um_call *self, const char *format, ...) {
    if (self->has_stopped)
        return;
    um_problem fault;
    va_list arguments;
    va_start(arguments, format);
    um_problem_vdescribe(&fault, format, arguments);
    va_end(arguments);
    um_problem_describe(&fault, "%s %s", self->input->handler->name, fault.text);
    log_error("%s", fault.text);
    refuse(self, CODE_INTERNAL_ERROR, fault.text);
}

static um_writer *reopen(um_writer *writer) {
    writer_clear(writer);
    um_open_map(writer, NULL);
    return writer;
}

um_text call_keep(um_call *self, um_writer *writer) {
    if (writer->deepest > CALL_DEPTH_MAX)
        um_fail(self, CODE_TOO_LARGE, "Values would be nested more than %d deep", CALL_DEPTH_MAX);
    return um_arena_copy(self->host->memory, writer_finish(writer));
}

// --- What the request brings

const um_value *um_payload(const um_call *call) {
    return call->input->payload;
}

const um_value *um_arg(const um_call *call, const char *name) {
    return um_get(call->input->payload, name);
}

um_status um_check_fields(um_call *call, const um_field *fields, const um_value *map) {
    um_problem why;
    return schema_check(fields, map, &why) ? UM_OK
                                           : um_fail(call, CODE_INVALID_PAYLOAD, "%s", why.text);
}

const void *um_context(const um_call *call) {
    return call->input->handler->context;
}

int64_t um_now(const um_call *call) {
    return call->input->now_ms;
}

int64_t um_created(const um_call *call) {
    const record *stored = call->input->stored;
    return stored && stored->stamp.size > 0 ? stored->created_ms : um_now(call);
}

int64_t um_recent_outage(const um_call *call) {
    int64_t outage_ms = call->host->outage_ms;
    return um_now(call) - outage_ms < CALL_OUTAGE_RECENT_MS ? outage_ms : 0;
}

const char *um_player(const um_call *call) {
    return call->input->has_player ? call->uuid.string : NULL;
}

bool um_signed_in(const um_call *call) {
    return call->input->is_signed_in;
}

const um_value *um_request_id(const um_call *call) {
    return call->input->request_id;
}

um_text um_address(const um_call *call) {
    return call->input->address;
}

void *um_alloc(um_call *call, size_t count, size_t size) {
    return um_arena_alloc(call->host->memory, count, size);
}

const char *um_copy_text(um_call *call, um_text text) {
    return um_arena_copy(call->host->memory, text).data;
}

um_writer *um_reply(um_call *call) {
    return &call->reply;
}

// --- Content

// A pack with no list of games holds them all.
bool um_pack_has_game(const um_value *content, const char *name) {
    const um_value *games = um_get(um_get(content, "settings"), "games");
    for (size_t i = 0; i < um_count(games); i++) {
        if (um_is(um_at(games, i), name))
            return true;
    }
    return games == NULL;
}

bool handler_is_served(const um_handler *handler, const um_pack *pack) {
    for (const char *const *game = handler->games; game && *game; game++) {
        if (um_pack_has_game(um_pack_content(pack), *game))
            return true;
    }
    return handler->games == NULL;
}

const um_pack *um_current_pack(const um_call *call) {
    return call->host->current_pack;
}

const um_pack *um_find_pack(um_call *call, um_text id) {
    const call_host *host = call->host;
    if (um_text_equal(id, um_text_of(um_pack_id(host->current_pack))))
        return host->current_pack;
    bool is_unreachable = false;
    const um_pack *pack = host->find_pack(host->packs, id, &is_unreachable);
    if (is_unreachable)
        call_stop(call, CALL_UNREACHABLE);
    return pack;
}

const um_pack *um_pack_named(um_call *call, um_text id) {
    const um_pack *pack = um_find_pack(call, id);
    if (!pack && !call_has_stopped(call))
        um_fail(call, CODE_CONTENT_MISSING, "The content pack '%.*s' is not stored", UM_PRINT(id));
    return pack;
}

um_text um_wording(const um_call *call, const char *message) {
    const um_value *settings = um_get(um_pack_content(um_current_pack(call)), "settings");
    const um_value *wording = um_get(um_get(settings, "messages"), message);
    return wording ? um_string(wording) : um_text_of(message);
}

// --- Random numbers: a ChaCha20 stream keyed by the cluster's secret and the request's id. A
// second run draws the same ones, so a crash or a conflict is never a second roll of the dice.

static uint8_t next_byte(um_call *call) {
    static const uint8_t nonce[crypto_stream_chacha20_NONCEBYTES], zeros[RANDOM_BLOCK_BYTES];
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

// --- Pushes, scores and replays

static void collect_push(um_call *self) {
    call_result *result = self->result;
    if (result->push_count > 0 && !result->pushes[result->push_count - 1].data.data)
        result->pushes[result->push_count - 1].data = call_keep(self, &self->push_data);
    const call_push *last = result->push_count > 0 ? &result->pushes[result->push_count - 1] : NULL;
    if (last && !last->is_broadcast && !last->players && !self->input->has_player)
        call_fault(self, "pushes with no player to push to");
}

size_t call_push_bytes(const call_result *result) {
    size_t bytes = 0;
    for (size_t i = 0; i < result->push_count; i++)
        bytes += strlen(result->pushes[i].event) + result->pushes[i].data.size;
    return bytes;
}

// For an array that doubles whenever its count reaches a power of two.
static void *with_room(um_call *call, void *items, size_t count, size_t size) {
    if (count & (count - 1))
        return items;
    void *larger = um_alloc(call, count ? 2 * count : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

static um_writer *add_push(um_call *call, call_push push) {
    call_result *result = call->result;
    collect_push(call);
    if (result->push_count == CALL_PUSHES_MAX) {
        call_fault(call, "makes more than %d pushes", CALL_PUSHES_MAX);
    } else if (push.delay_ms > LIMIT_PUSH_DELAY_MS) {
        call_fault(call, "delays a push by more than %d ms", LIMIT_PUSH_DELAY_MS);
    } else {
        result->pushes = with_room(call, result->pushes, result->push_count, sizeof push);
        push.event = keep_string(call, push.event);
        result->pushes[result->push_count++] = push;
    }
    return reopen(&call->push_data);
}

um_writer *um_push(um_call *call, const char *event, uint32_t delay_ms) {
    return add_push(call, (call_push){.event = event, .delay_ms = delay_ms});
}

um_writer *um_push_array(um_call *call, const char *event, uint32_t delay_ms) {
    um_writer *data = um_push(call, event, delay_ms);
    writer_clear(data);
    um_open_array(data, NULL);
    return data;
}

void um_push_to(um_call *call, const char *player) {
    call_result *result = call->result;
    call_push *last = result->push_count > 0 ? &result->pushes[result->push_count - 1] : NULL;
    if (!last || last->is_broadcast) {
        call_fault(call, "names a push's recipient before it has made the push");
        return;
    }
    last->players = with_room(call, last->players, last->player_count, sizeof *last->players);
    if (!player ||
        !player_id_parse_player(um_text_of(player), &last->players[last->player_count++]))
        um_fail(call, CODE_NOT_FOUND, "There is no such player: that is not a player's uuid");
    else if (++call->recipient_count > LIMIT_PUSH_RECIPIENTS)
        um_fail(call, CODE_TOO_LARGE, "A call may push to at most %d named players",
                LIMIT_PUSH_RECIPIENTS);
}

um_writer *um_broadcast(um_call *call, const char *event, uint32_t delay_ms) {
    return add_push(call, (call_push){.event = event, .delay_ms = delay_ms, .is_broadcast = true});
}

// To the double that is nearest to a number with so many decimals. False if that has over 15
// digits, which a double may not tell apart.
static bool round_score(double *score, int32_t decimals) {
    double scale = 1;
    for (int32_t i = 0; i < decimals; i++)
        scale *= 10;
    double scaled = *score * scale;
    if (!(fabs(scaled) < 1e15))
        return false;
    *score = (double)(int64_t)(scaled + (scaled < 0 ? -0.5 : 0.5)) / scale;
    return true;
}

void um_rank_score(um_call *call, const char *board, const um_score *given) {
    call_result *result = call->result;
    const um_pack *pack = um_current_pack(call);
    board_rules rules = board_rules_of(pack ? um_pack_content(pack) : NULL, um_text_of(board));
    double score = given->score;
    if (!boards_is_name(um_text_of(board))) {
        call_fault(call,
                   "names a board '%s', which is not 1 to %d letters, digits, '-', '_' and '.'",
                   board, BOARD_NAME_BYTES_MAX);
    } else if (call->input->target.name.size > 0) {
        call_fault(call, "submits a score from a shared record: send the player a message instead");
    } else if (!(fabs(score) <= (double)BOARD_SCORE_MAX)) {
        call_fault(call, "submits a score beyond 2^53");
    } else if (!isfinite(given->tie_break)) {
        call_fault(call, "submits a tie-break that is not a finite number");
    } else if (rules.decimals == 0 && score != (double)(int64_t)score) {
        call_fault(call,
                   "submits %.15g to the board '%s', which has no \"decimals\" in boards.json",
                   score, board);
    } else if (rules.decimals > 0 && !round_score(&score, rules.decimals)) {
        call_fault(call, "submits a score of over 15 digits, with its decimals");
    } else if (result->score_count == CALL_SCORES_MAX) {
        call_fault(call, "submits more than %d scores", CALL_SCORES_MAX);
    } else {
        if (!result->scores)
            result->scores = um_alloc(call, CALL_SCORES_MAX, sizeof *result->scores);
        draft_check_name(call, NAME_OF_BOARD, board);
        result->scores[result->score_count++] =
            (call_score){.board = keep_string(call, board),
                         .best_event = keep_string(call, given->best_event),
                         .tie_break = rules.terms.tie == TIE_NONE ? 0 : given->tie_break,
                         .is_latest = given->is_latest,
                         .terms = rules.terms,
                         .score = score,
                         .lowest_wins = rules.lowest_wins,
                         .periods = board_periods_at(&rules, um_now(call))};
        result->has_changes = true;
    }
}

// What a double would round into range must stay beyond it.
static double score_of_int(int64_t score) {
    return score > BOARD_SCORE_MAX || score < -BOARD_SCORE_MAX ? HUGE_VAL : (double)score;
}

void um_submit_score(um_call *call, const char *board, int64_t score, const char *best_event) {
    um_rank_score(call, board, &(um_score){.score = score_of_int(score), .best_event = best_event});
}

void um_set_score(um_call *call, const char *board, int64_t score) {
    um_rank_score(call, board, &(um_score){.score = score_of_int(score), .is_latest = true});
}

static void collect_replay(um_call *self) {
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
    collect_replay(call);
    if (result->score_count == 0)
        call_fault(call, "keeps a replay before it has submitted a score");
    else
        call->replayed_score = &result->scores[result->score_count - 1];

    um_writer *out = reopen(&call->replay);
    um_put_string(out, "game", game);
    um_put_int(out, "format", format);
    if (pack)
        um_put_string(out, "pack", um_pack_id(pack));
    um_open_map(out, "run");
    return out;
}

// --- Questions

um_writer *um_question(um_call *call, uint32_t handler_id) {
    if (!call->has_stopped)
        call->result->question_handler = handler_id;
    return reopen(&call->question);
}

static um_text digest_question(um_call *call, um_text question) {
    uint32_t handler_id = call->result->question_handler;
    uint8_t *digest = um_alloc(call, DIGEST_BYTES, 1);
    crypto_generichash(digest, DIGEST_BYTES, (const uint8_t *)question.data, question.size,
                       (const uint8_t *)&handler_id, sizeof handler_id);
    return (um_text){(const char *)digest, DIGEST_BYTES};
}

static const um_value *open_answer(um_call *call, const um_value *answer) {
    um_arena *memory = call->host->memory;
    um_problem why;
    const um_value *fields = decode(memory, um_string(um_at(answer, 2)), &why);
    if (!fields) {
        call_fault(call, "got an unreadable answer: %s", why.text);
    } else if (um_bool(um_at(answer, 1), false)) {
        um_fail(call, um_arena_copy(memory, um_string(um_get(fields, "code"))).data, "%.*s",
                UM_PRINT(um_string(um_get(fields, "message"))));
        return NULL;
    }
    return fields;
}

const um_value *um_ask(um_call *call) {
    if (call->has_stopped)
        return NULL;
    um_text question = call_keep(call, &call->question);
    um_text digest = digest_question(call, question);
    // State may have changed since an earlier run asked, so an answer must match to the byte.
    const um_value *answers = call->input->answers;
    for (size_t i = 0; i < um_count(answers); i++) {
        if (um_text_equal(um_string(um_at(um_at(answers, i), 0)), digest))
            return open_answer(call, um_at(answers, i));
    }
    if (call->input->handler->kind == UM_QUESTION) {
        call_fault(call, "asks a question while answering one");
    } else if (question.size > CALL_QUESTION_BYTES_MAX) {
        um_fail(call, CODE_TOO_LARGE, "The question would be over %d bytes",
                CALL_QUESTION_BYTES_MAX);
    } else if (um_count(answers) >= LIMIT_QUESTIONS_PER_REQUEST) {
        call_fault(call, "asks more than %d questions", LIMIT_QUESTIONS_PER_REQUEST);
    } else {
        call_stop(call, CALL_ASKING);
        call->result->question = question;
        call->result->question_digest = digest;
    }
    return NULL;
}

// --- Running a handler

static size_t reply_bytes_max(const um_handler *handler) {
    if (handler->kind == UM_QUESTION)
        return CALL_ANSWER_BYTES_MAX;
    bool is_kept = handler->kind == UM_CHANGE && !(handler->flags & UM_LARGE_REPLY);
    return is_kept ? LIMIT_RECEIPT_REPLY_BYTES : LIMIT_REPLY_BYTES;
}

static void check_size(um_call *self, const char *what, size_t bytes, size_t bytes_max) {
    if (bytes > bytes_max)
        um_fail(self, CODE_TOO_LARGE, "The %s would be over %zu bytes", what, bytes_max);
}

// Umpire adds these to a reply, and a client would take the handler's for Umpire's.
static void check_reply_keys(um_call *self) {
    static const char *const taken[] = {"status", "handlerId", "requestId",
                                        "player", "servedBy",  FIELD_REPLY_NOT_KEPT};
    const char *key = scan_find_key(self->result->reply, taken, UM_COUNT_OF(taken));
    if (key)
        call_fault(self, "replies with '%s', which is Umpire's own field", key);
}

static void collect(um_call *self) {
    call_result *result = self->result;
    result->reply = call_keep(self, &self->reply);
    collect_push(self);
    collect_replay(self);
    draft_collect(self, result);
    post_collect(self, result);

    const um_handler *handler = self->input->handler;
    check_size(self, "reply", result->reply.size, reply_bytes_max(handler));
    check_size(self, "pushes", call_push_bytes(result), CALL_PUSH_BYTES_MAX);
    check_size(self, "journal entry", result->journal.size, CALL_JOURNAL_BYTES_MAX);
    check_reply_keys(self);
    if (result->has_changes && handler->kind != UM_CHANGE)
        call_fault(self, "changes the player, but is not declared UM_CHANGE");
}

static void run_once(um_call *self, const call_input *input, call_result *result) {
    *result = (call_result){.outcome = CALL_SUCCEEDED};
    self->input = input;
    self->result = result;
    self->has_stopped = false;
    self->replayed_score = NULL;
    if (input->has_player)
        self->uuid = player_id_format(input->player);
    self->random.bytes_drawn = 0;
    self->recipient_count = 0;
    reopen(&self->reply);
    post_begin(self);

    um_problem why;
    if (!handler_is_served(input->handler, self->host->current_pack))
        refuse(self, REFUSAL_HANDLER_NOT_FOUND);
    else if (!schema_check(input->handler->fields, input->payload, &why))
        um_fail(self, CODE_INVALID_PAYLOAD, "%s", why.text);
    else if (draft_receive(self) != UM_OK || input->handler->run(self) != UM_OK)
        call_fault(self, "stopped without a reason");
}

void call_result_drop_effects(call_result *self) {
    self->has_changes = self->has_wallet_lines = self->has_own_lines = false;
    self->push_count = self->score_count = self->message_count = 0;
}

void call_run(um_call *self, const call_input *input, call_result *result) {
    draft_begin(self->draft);
    do
        run_once(self, input, result);
    while (draft_needs_rerun(self));
    if (!self->has_stopped)
        collect(self);
    if (self->has_stopped)
        call_result_drop_effects(result);
}
