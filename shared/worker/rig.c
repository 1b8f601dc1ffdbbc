// The real engine serves each job, over a store in memory. The rig plays the gateway's part.
#include "umpire/rig.h"

#include "base/log.h"
#include "base/routing.h"
#include "codec/decode.h"
#include "codec/json.h"
#include "store/wallet.h"
#include "umpire/base.h"
#include "umpire/codes.h"
#include "worker/delivery.h"
#include "worker/engine.h"
#include "worker/leaderboard.h"
#include "worker/pack.h"
#include "worker/post.h"
#include "worker/rig_store.h"
#include "worker/wallet_service.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>

#define START_MS INT64_C(1700000000000)

enum { FIRINGS_AT_ONCE_MAX = 100 * 1000 };

typedef struct rig_player {
    struct rig_player *earlier;
    player_id id;
    player_uuid uuid;
    unsigned flags; // of their jobs
    bool is_erased;
} rig_player;

enum { PUSHES, JOURNAL, SCORES, LISTS };

struct um_rig {
    const um_service **services;
    um_pack **packs;
    size_t pack_count;
    const um_pack *checked; // the last pack to pass, or the empty one
    call_host host;         // its memory lasts for one job
    rig_store store;
    engine *engine;
    um_buffer board_rows;
    um_writer scratch;
    rig_player *players, *player; // the newest, and the one who calls
    int64_t sequence;
    bool holds_messages;

    uint64_t call_count;
    um_arena *shown; // what the last call has handed out
    um_writer notes[LISTS];
    const um_value *lists[LISTS];
    bool has_changed;
};

// --- Players

static rig_player *add_player(um_rig *self, unsigned flags) {
    rig_player *added = um_memory_new(1, sizeof *added);
    uint8_t bytes[sizeof(player_id)];
    memcpy(bytes, self->host.secret, sizeof bytes);
    if (self->players)
        crypto_generichash(bytes, sizeof bytes, self->players->id.bytes, sizeof bytes, NULL, 0);
    added->id = player_id_from_random(bytes);
    added->uuid = player_id_format(added->id);
    added->flags = flags;
    added->earlier = self->players;
    return self->players = added;
}

static rig_player *find_player(const um_rig *self, const char *uuid) {
    rig_player *each = self->players;
    while (each && strcmp(each->uuid.string, uuid) != 0)
        each = each->earlier;
    return each;
}

static bool is_erased(const um_rig *self, player_id id) {
    const rig_player *found = find_player(self, player_id_format(id).string);
    return found && found->is_erased;
}

static rig_player *known_player(const um_rig *self, const char *uuid) {
    rig_player *found = find_player(self, uuid);
    if (!found)
        log_error("'%s' is not one of the rig's players", uuid);
    UM_ENSURE(found != NULL);
    return found;
}

const char *um_rig_player(const um_rig *rig) {
    return rig->player->uuid.string;
}

const char *um_rig_add_player(um_rig *rig) {
    return add_player(rig, 0)->uuid.string;
}

const char *um_rig_add_test_player(um_rig *rig) {
    return add_player(rig, JOB_TEST_PLAYER)->uuid.string;
}

void um_rig_play_as(um_rig *rig, const char *player) {
    rig->player = known_player(rig, player);
}

void um_rig_sign_in(um_rig *rig) {
    rig->player->flags |= JOB_SIGNED_IN;
}

void um_rig_erase_player(um_rig *rig, const char *player) {
    rig_player *erased = known_player(rig, player);
    erased->is_erased = true;
    rig_store_erase(&rig->store, erased->id);
}

// --- The rig and its packs

static const um_pack *find_pack(void *rig, um_text id, bool *is_unreachable) {
    const um_rig *self = rig;
    *is_unreachable = false;
    for (size_t i = 0; i < self->pack_count; i++) {
        if (um_text_equal(id, um_text_of(um_pack_id(self->packs[i]))))
            return self->packs[i];
    }
    return NULL;
}

static void add_pack(um_rig *self, um_pack *added) {
    self->packs = um_memory_resize(self->packs, self->pack_count + 1, sizeof(um_pack *));
    self->host.current_pack = self->packs[self->pack_count++] = added;
}

static int64_t read_clock(void *rig) {
    return um_rig_now(rig);
}

um_rig *um_rig_new(um_text pack, const um_service *const *services, uint64_t seed) {
    UM_ENSURE(sodium_init() >= 0);
    um_rig *self = um_memory_new(1, sizeof *self);
    size_t count = 0;
    while (services[count])
        count++;
    self->services = um_memory_new(count + 2, sizeof(um_service *));
    memcpy(self->services, services, count * sizeof(um_service *));
    self->services[count] = &wallet_service;

    self->host = (call_host){.memory = um_arena_new(), .find_pack = find_pack, .packs = self};
    self->host.rig_rows = &self->board_rows;
    memcpy(self->host.secret, &seed, sizeof seed);
    self->host.players = &self->store.players;
    rig_store_init(&self->store, START_MS);
    self->engine = engine_new(&(engine_settings){.host = &self->host,
                                                 .players = &self->store.players,
                                                 .step_us = read_clock,
                                                 .wall_ms = read_clock,
                                                 .context = self,
                                                 .has_fixed_stamps = true});
    self->shown = um_arena_new();
    self->player = add_player(self, 0);
    if (pack.size > 0)
        um_rig_use_pack(self, pack);
    else
        add_pack(self, pack_new_empty());
    self->checked = pack.size > 0 ? NULL : self->host.current_pack;
    return self;
}

um_rig *um_rig_of(const um_service *service) {
    return um_rig_new(um_text_of(""), (const um_service *[]){service, NULL}, 0);
}

void um_rig_destroy(um_rig **rig) {
    um_rig *self = *rig;
    if (!self)
        return;
    for (size_t i = 0; i < self->pack_count; i++)
        pack_destroy(&self->packs[i]);
    for (rig_player *each = self->players, *next; each; each = next) {
        next = each->earlier;
        free(each);
    }
    for (size_t i = 0; i < LISTS; i++)
        writer_fini(&self->notes[i]);
    engine_destroy(&self->engine);
    rig_store_fini(&self->store);
    um_arena_destroy(&self->host.memory);
    um_arena_destroy(&self->shown);
    um_buffer_fini(&self->board_rows);
    writer_fini(&self->scratch);
    free(self->packs);
    free(self->services);
    free(self);
    *rig = NULL;
}

static void deliver_pack_messages(um_rig *self);

void um_rig_use_pack(um_rig *rig, um_text pack) {
    um_problem why;
    um_pack *added = pack_new(pack, &why);
    if (!added)
        log_error("%s", why.text);
    UM_ENSURE(added != NULL);
    add_pack(rig, added);
    deliver_pack_messages(rig);
}

bool um_rig_check_pack(um_rig *rig, um_problem *why) {
    for (const um_service **each = rig->services; *each; each++) {
        if (!pack_passes(rig->host.current_pack, *each, why))
            return um_problem_set(why, "%s refuses the pack: %s", (*each)->name, why->text);
    }
    rig->checked = rig->host.current_pack;
    return true;
}

// Not as each file is set, since a check may need several.
static void ensure_pack_passes(um_rig *self) {
    um_problem why;
    bool passes = self->checked == self->host.current_pack || um_rig_check_pack(self, &why);
    if (!passes)
        log_error("%s", why.text);
    UM_ENSURE(passes);
}

static void put_entries_but(um_writer *out, const um_value *map, const char *left_out) {
    for (size_t i = 0; i < um_count(map); i++) {
        if (um_text_equal(um_key_at(map, i), um_text_of(left_out)))
            continue;
        um_put_key(out, um_key_at(map, i));
        um_put_value(out, NULL, um_at(map, i));
    }
}

// Opens a copy of the current pack at one of its sections, from which the entry `name` is missing.
static um_writer *reopen_pack(um_rig *self, const char *section, const char *name) {
    const um_value *content = um_pack_content(self->host.current_pack);
    um_open_map(&self->scratch, NULL);
    put_entries_but(&self->scratch, content, section);
    um_open_map(&self->scratch, section);
    put_entries_but(&self->scratch, um_get(content, section), name);
    return &self->scratch;
}

void um_rig_set_content(um_rig *rig, const char *name, const char *json) {
    um_writer *out = reopen_pack(rig, "custom", name);
    um_problem why;
    bool is_json = json_to_msgpack(um_text_of(json), out, name, &why);
    if (!is_json)
        log_error("the content '%s': %s", name, why.text);
    UM_ENSURE(is_json);
    um_rig_use_pack(rig, writer_finish(out));
    writer_clear(out);
}

// --- What a call has done

static const um_value *take_value(um_writer *writer, um_arena *memory) {
    const um_value *value = um_writer_value(writer, memory);
    writer_clear(writer);
    return value;
}

static void begin_call(um_rig *self) {
    um_arena_clear(self->shown);
    self->call_count++;
    self->has_changed = false;
    for (size_t i = 0; i < LISTS; i++)
        um_open_array(&self->notes[i], NULL);
}

static void end_call(um_rig *self) {
    for (size_t i = 0; i < LISTS; i++)
        self->lists[i] = take_value(&self->notes[i], self->shown);
}

static void put_uuid(um_writer *out, const char *key, player_id id) {
    um_put_string(out, key, player_id_format(id).string);
}

static void put_record_name(um_writer *out, record_name named) {
    if (named.name.size > 0)
        um_put_text(out, "record", named.name);
    else
        put_uuid(out, "record", named.id);
}

static void note_push(um_writer *out, const call_input *input, const call_push *push) {
    um_open_map(out, NULL);
    um_put_string(out, "event", push->event);
    writer_put_encoded(out, "data", push->data);
    um_put_int(out, "delayMs", push->delay_ms);
    um_put_bool(out, "broadcast", push->is_broadcast);
    um_open_array(out, "to");
    for (size_t i = 0; i < push->player_count; i++)
        put_uuid(out, NULL, push->players[i]);
    if (!push->is_broadcast && !push->players)
        put_uuid(out, NULL, input->player);
    um_close(out);
    um_close(out);
}

static void note_line(um_writer *out, const call_input *input, const um_value *line) {
    static const char *const names[] = {"currency", "change", "balance", "reason", "subject"};
    um_open_map(out, NULL);
    for (size_t field = 0; field < UM_COUNT_OF(names); field++)
        um_put_value(out, names[field], um_at(line, field));
    put_record_name(out, input->target);
    um_close(out);
}

static void note_score(um_writer *out, const call_input *input, const call_score *score) {
    um_open_map(out, NULL);
    um_put_string(out, "board", score->board);
    boards_put_score(
        out,
        &(board_row){.score = score->score, .tie_break = score->tie_break, .terms = score->terms});
    if (score->replay.size > 0)
        writer_put_encoded(out, "replay", score->replay);
    put_uuid(out, "player", input->player);
    um_close(out);
}

static void note_effects(um_rig *self, const worker_job *job) {
    const call_input *input = &job->input;
    const call_result *result = &job->result;
    self->has_changed |= result->has_changes;
    for (size_t i = 0; i < result->push_count; i++)
        note_push(&self->notes[PUSHES], input, &result->pushes[i]);
    const um_value *lines =
        result->has_changes ? decode_own(self->host.memory, result->journal) : NULL;
    for (size_t i = 0; i < um_count(lines); i++)
        note_line(&self->notes[JOURNAL], input, um_at(lines, i));
    for (size_t i = 0; i < result->score_count && !input->is_test; i++) {
        note_score(&self->notes[SCORES], input, &result->scores[i]);
        leaderboard_rank_in_rig(&self->board_rows, input, &result->scores[i]);
    }
}

const um_value *um_rig_pushes(const um_rig *rig) {
    return rig->lists[PUSHES];
}

const um_value *um_rig_journal(const um_rig *rig) {
    return rig->lists[JOURNAL];
}

const um_value *um_rig_scores(const um_rig *rig) {
    return rig->lists[SCORES];
}

bool um_rig_changed(const um_rig *rig) {
    return rig->has_changed;
}

// --- Jobs

typedef struct {
    const um_handler *handler; // in its service's table
    unsigned flags;
    const player_id *player;
    const char *request_id;
    const um_value *payload, *answers;
    um_text entry; // in place of the payload
} rig_job;

// By name, or by id when `name` is NULL.
static const um_handler *find_handler(const um_rig *self, const char *name, uint32_t id) {
    for (const um_service **service = self->services; *service; service++) {
        for (const um_handler *each = (*service)->handlers; each->name; each++) {
            if (name ? strcmp(each->name, name) == 0 : each->id == id)
                return each;
        }
    }
    return NULL;
}

static worker_job *refused(um_rig *self, const char *code, const char *message) {
    worker_job *job = um_arena_alloc(self->host.memory, 1, sizeof *job);
    job_refuse(job, code, um_arena_copy(self->host.memory, um_text_of(message)).data);
    return job;
}

static const um_value *batch_of(um_rig *self, const rig_job *job) {
    um_writer *out = &self->scratch;
    um_open_array(out, NULL);
    um_put_int(out, NULL, WIRE_BATCH);
    um_put_int(out, NULL, 0);
    um_put_int(out, NULL, 0);
    um_open_array(out, NULL);
    um_open_array(out, NULL);
    um_put_int(out, NULL, self->sequence);
    um_put_int(out, NULL, job->handler->id);
    um_put_int(out, NULL, job->flags);
    if (job->player)
        um_put_bytes(out, NULL, job->player, sizeof *job->player);
    else
        um_put_nil(out, NULL);
    um_put_int(out, NULL, um_rig_now(self));
    um_put_int(out, NULL, um_rig_now(self) + LIMIT_DEADLINE_MS);
    if (job->request_id)
        um_put_string(out, NULL, job->request_id);
    else
        um_put_nil(out, NULL);
    if (job->entry.size > 0)
        um_put_bytes(out, NULL, job->entry.data, job->entry.size);
    else
        um_put_value(out, NULL, job->payload);
    um_put_value(out, NULL, job->answers);
    return take_value(out, self->host.memory);
}

static worker_job *serve_once(um_rig *self, const rig_job *job) {
    if (!job->handler)
        return refused(self, REFUSAL_HANDLER_NOT_FOUND);
    job_batch batch = job_batch_read(self->host.memory, &(um_service){.handlers = job->handler},
                                     batch_of(self, job));
    engine_serve(self->engine, &batch, 1);
    UM_ENSURE(batch.jobs->outcome != OUTCOME_RETURNED);
    return batch.jobs;
}

static void put_fields(um_writer *out, const worker_job *job) {
    if (job->outcome == OUTCOME_SUCCESS) {
        writer_put_entries(out, job->result.reply);
    } else {
        um_put_string(out, "code", job->result.code);
        um_put_string(out, "message", job->result.message);
    }
}

// Returns the answers so far, with the one to this question.
static const um_value *answer(um_rig *self, const um_value *answers, const call_result *asking) {
    um_arena *memory = self->host.memory;
    rig_job question = {find_handler(self, NULL, asking->question_handler),
                        .payload = decode_own(memory, asking->question)};
    const worker_job *answered = !question.handler && asking->question_handler >= ROUTED_ID_FIRST
                                     ? refused(self, CODE_NOT_FOUND, ROUTED_NO_GAME_MESSAGE)
                                     : serve_once(self, &question);
    um_writer *out = &self->scratch;
    um_open_map(out, NULL);
    put_fields(out, answered);
    um_text fields = um_arena_copy(memory, writer_finish(out));
    writer_clear(out);

    um_open_array(out, NULL);
    for (size_t i = 0; i < um_count(answers); i++)
        um_put_value(out, NULL, um_at(answers, i));
    um_open_array(out, NULL);
    um_put_bytes(out, NULL, asking->question_digest.data, asking->question_digest.size);
    um_put_bool(out, NULL, answered->outcome != OUTCOME_SUCCESS);
    um_put_bytes(out, NULL, fields.data, fields.size);
    return take_value(out, memory);
}

static const worker_job *serve(um_rig *self, rig_job job) {
    const worker_job *done = serve_once(self, &job);
    while (done->outcome == OUTCOME_ASK) {
        job.answers = answer(self, job.answers, &done->result);
        done = serve_once(self, &job);
    }
    if (done->outcome == OUTCOME_SUCCESS || done->outcome == OUTCOME_DELIVERED)
        note_effects(self, done);
    return done;
}

// --- Messages and timers

typedef struct {
    record_name target;
    uint32_t handler_id;
    um_text timer; // its name
} entry_summary;

static entry_summary summarise(const um_rig *self, const rig_entry *entry) {
    um_arena *memory = self->host.memory;
    if (entry->due_ms == 0) {
        record_message message;
        UM_ENSURE(message_decode(memory, entry->bytes, &message));
        return (entry_summary){message.to, .handler_id = message.handler_id};
    }
    timer_entry timer;
    record owner;
    um_problem why;
    UM_ENSURE(timer_entry_decode(entry->bytes, &timer));
    UM_ENSURE(record_decode(memory, rig_store_record(&self->store, timer.record), &owner, &why));
    return (entry_summary){{timer.record, owner.name}, timer.handler_id, timer.name};
}

// What only needs trying again is left for the next call. A fault is parked at once.
static void deliver(um_rig *self, rig_entry *entry, unsigned flags) {
    um_arena_clear(self->host.memory);
    entry->tried = self->call_count;
    entry_summary summary = summarise(self, entry);
    bool is_timer = entry->due_ms != 0;
    rig_job job = {
        .handler = summary.handler_id == 0 || flags & JOB_GIVEN_UP
                       ? wallet_service.handlers
                       : find_handler(self, NULL, summary.handler_id),
        .flags = flags | (is_timer ? JOB_TIMER : JOB_MESSAGE) |
                 (is_erased(self, summary.target.id) ? JOB_ERASED : 0),
        .entry = entry->bytes,
    };
    const worker_job *done = serve(self, job);
    if (done->outcome != OUTCOME_DELIVERED) {
        bool is_fault = done->outcome == OUTCOME_REFUSED;
        rig_entry_park(entry, is_fault ? done->result.code : NULL,
                       is_fault ? done->result.message : NULL);
    } else if (!is_timer) {
        // A timer is removed by its commit.
        rig_queue_remove(&self->store.messages, entry);
    }
}

static bool is_waiting(const um_rig *self, const rig_entry *entry) {
    return !entry->code && entry->tried != self->call_count;
}

// Only its own delivery removes a message, and new ones join at the end.
static void deliver_messages(um_rig *self) {
    const rig_entry *passed = NULL;
    rig_entry *each;
    while (!self->holds_messages &&
           (each = passed ? passed->later : self->store.messages.first) != NULL) {
        if (is_waiting(self, each))
            deliver(self, each, 0);
        else
            passed = each;
    }
}

static void deliver_pack_messages(um_rig *self) {
    for (const um_service **each = self->services; *each; each++) {
        const um_pack *pack = self->host.current_pack;
        outbox_entry entry =
            delivery_of_pack(self->host.memory, *each, pack, self->pack_count, um_rig_now(self));
        if (entry.bytes.size == 0)
            continue;
        writer_clear(&self->scratch);
        begin_call(self);
        serve(self, (rig_job){job_find_handler(*each, (*each)->on_pack(um_pack_content(pack))),
                              JOB_MESSAGE, .entry = entry.bytes});
        deliver_messages(self);
        end_call(self);
    }
}

static rig_entry *soonest_timer(const um_rig *self, int64_t until_ms, bool also_tried) {
    rig_entry *soonest = NULL;
    for (rig_entry *each = self->store.timers.first; each; each = each->later) {
        if ((also_tried ? !each->code : is_waiting(self, each)) && each->due_ms <= until_ms &&
            (!soonest || each->due_ms < soonest->due_ms))
            soonest = each;
    }
    return soonest;
}

static void fire_timers(um_rig *self, int64_t until_ms) {
    size_t at_once = 0;
    for (rig_entry *timer; (timer = soonest_timer(self, until_ms, false)) != NULL;) {
        at_once = timer->due_ms > um_rig_now(self) ? 0 : at_once + 1;
        if (at_once == FIRINGS_AT_ONCE_MAX)
            log_error("the clock cannot advance: timers keep being set for the present moment");
        UM_ENSURE(at_once < FIRINGS_AT_ONCE_MAX);
        self->store.now_ms = MAX(um_rig_now(self), timer->due_ms);
        deliver(self, timer, 0);
        deliver_messages(self);
    }
}

void um_rig_advance(um_rig *rig, int64_t ms) {
    int64_t until_ms = um_rig_now(rig) + ms;
    if (soonest_timer(rig, until_ms, true)) {
        ensure_pack_passes(rig);
        begin_call(rig);
        fire_timers(rig, until_ms);
        end_call(rig);
    }
    rig->store.now_ms = until_ms;
}

int64_t um_rig_now(const um_rig *rig) {
    return rig->store.now_ms;
}

void um_rig_hold_messages(um_rig *rig) {
    rig->holds_messages = true;
}

void um_rig_release_messages(um_rig *rig) {
    rig->holds_messages = false;
    ensure_pack_passes(rig);
    begin_call(rig);
    deliver_messages(rig);
    end_call(rig);
}

bool um_rig_deliver_one(um_rig *rig, size_t choice) {
    ensure_pack_passes(rig);
    begin_call(rig);
    size_t count = 0;
    for (const rig_entry *each = rig->store.messages.first; each; each = each->later)
        count += is_waiting(rig, each);
    size_t left = count > 0 ? choice % count : 0;
    for (rig_entry *each = rig->store.messages.first; each; each = each->later) {
        if (is_waiting(rig, each) && left-- == 0) {
            deliver(rig, each, 0);
            break;
        }
    }
    end_call(rig);
    return count > 0;
}

// A delivery may remove other timers, so each search starts afresh.
static rig_entry *next_parked(const um_rig *self, const rig_queue *queue) {
    rig_entry *each = queue->first;
    while (each && (!each->code || each->tried == self->call_count))
        each = each->later;
    return each;
}

static void unpark(um_rig *self, unsigned flags) {
    ensure_pack_passes(self);
    begin_call(self);
    for (rig_entry *each; (each = next_parked(self, &self->store.messages)) != NULL ||
                          (each = next_parked(self, &self->store.timers)) != NULL;)
        deliver(self, each, flags);
    deliver_messages(self);
    end_call(self);
}

void um_rig_retry_parked(um_rig *rig) {
    unpark(rig, 0);
}

void um_rig_give_up_parked(um_rig *rig) {
    unpark(rig, JOB_GIVEN_UP);
}

static void put_parked(um_rig *self, const rig_queue *queue) {
    um_writer *out = &self->scratch;
    for (const rig_entry *each = queue->first; each; each = each->later) {
        if (!each->code)
            continue;
        entry_summary summary = summarise(self, each);
        um_open_map(out, NULL);
        put_record_name(out, summary.target);
        um_put_int(out, "handlerId", summary.handler_id);
        if (summary.timer.size > 0)
            um_put_text(out, "timer", summary.timer);
        um_put_string(out, "code", each->code);
        um_put_string(out, "message", each->why);
        um_close(out);
    }
}

const um_value *um_rig_parked(um_rig *rig) {
    um_open_array(&rig->scratch, NULL);
    put_parked(rig, &rig->store.messages);
    put_parked(rig, &rig->store.timers);
    return take_value(&rig->scratch, rig->shown);
}

// --- Calls

static rig_job client_job(const um_rig *self, const um_handler *handler) {
    return (rig_job){handler, self->player->flags, .player = &self->player->id};
}

// NULL if a gateway would pass it on.
static const worker_job *refusal_at_gateway(um_rig *self, const rig_job *job) {
    if (!(job->flags & JOB_SERVER_CALL))
        return self->player->is_erased ? refused(self, CODE_TOKEN_REVOKED, "The player is erased")
                                       : NULL;
    size_t size = job->request_id ? strlen(job->request_id) : 0;
    um_problem why;
    um_problem_describe(&why, "requestId must have 1 to %d bytes", LIMIT_SERVER_REQUEST_ID_BYTES);
    const um_handler *handler = job->handler;
    if (!handler || handler->access != UM_FOR_SERVER)
        return refused(self, REFUSAL_HANDLER_NOT_FOUND);
    if (job->request_id ? size == 0 || size > LIMIT_SERVER_REQUEST_ID_BYTES
                        : handler->kind == UM_CHANGE)
        return refused(self, CODE_BAD_REQUEST, why.text);
    if (job->player ? player_id_kind(*job->player) != ID_OF_PLAYER
                    : !handler->record.kind && !(handler->flags & UM_ANONYMOUS))
        return refused(self, CODE_BAD_REQUEST, "player must be a player's uuid");
    return job->player && is_erased(self, *job->player)
               ? refused(self, CODE_NOT_FOUND, JOB_NO_PLAYER_MESSAGE)
               : NULL;
}

static const um_handler *route_by_game(const um_rig *self, const rig_job *job) {
    const um_handler *base = job->handler;
    if (!base || !base->routed_by)
        return base;
    um_text game = um_string(um_get(job->payload, base->routed_by));
    const um_handler *derived = find_handler(self, NULL, routed_id(base->id, game));
    return derived && routed_name_is_for(derived->name, game) ? derived : base;
}

static const um_value *call_with(um_rig *self, rig_job job, um_text json) {
    um_arena_clear(self->host.memory);
    self->sequence++;
    // The arguments may point into the last reply, so they are read before it is released.
    if (job.request_id)
        job.request_id = um_arena_copy(self->host.memory, um_text_of(job.request_id)).data;
    begin_call(self);
    um_problem why;
    job.payload = um_json_parse(self->host.memory, json, &why);
    job.handler = route_by_game(self, &job);
    const worker_job *done =
        job.payload ? refusal_at_gateway(self, &job) : refused(self, CODE_BAD_REQUEST, why.text);
    if (!done)
        done = serve(self, job);

    um_open_map(&self->scratch, NULL);
    um_put_string(&self->scratch, "status", done->outcome == OUTCOME_SUCCESS ? "success" : "fail");
    put_fields(&self->scratch, done);
    const um_value *reply = take_value(&self->scratch, self->shown);
    deliver_messages(self);
    end_call(self);
    return reply;
}

UM_PRINTF(3, 0)
static const um_value *call_formatted(um_rig *self, rig_job job, const char *format,
                                      va_list arguments) {
    ensure_pack_passes(self);
    um_buffer json = {0};
    um_buffer_vprintf(&json, format, arguments);
    const um_value *reply = call_with(self, job, um_buffer_text(&json));
    um_buffer_fini(&json);
    return reply;
}

const um_value *um_rig_call(um_rig *rig, const char *handler, const char *payload_format, ...) {
    va_list arguments;
    va_start(arguments, payload_format);
    const um_value *reply = call_formatted(rig, client_job(rig, find_handler(rig, handler, 0)),
                                           payload_format, arguments);
    va_end(arguments);
    return reply;
}

const um_value *um_rig_server_call(um_rig *rig, const char *handler, const char *player,
                                   const char *request_id, const char *payload_format, ...) {
    player_id id;
    // What is no uuid is refused as any other id is that no player can have.
    if (player && !player_id_parse(um_text_of(player), &id))
        id = player_id_of_shared(um_text_of(player), false);
    rig_job job = {find_handler(rig, handler, 0), JOB_SERVER_CALL, player ? &id : NULL,
                   .request_id = request_id};
    va_list arguments;
    va_start(arguments, payload_format);
    const um_value *reply = call_formatted(rig, job, payload_format, arguments);
    va_end(arguments);
    return reply;
}

static um_status run_gift(um_call *call) {
    const char *name = um_copy_text(call, um_string(um_arg(call, "name")));
    return (um_bool(um_arg(call, "isItem"), false) ? um_grant_item : um_grant)(
        call, name, um_int(um_arg(call, "amount"), 0), "rig");
}

static void give(um_rig *self, wallet_pocket pocket, const char *name, int64_t amount) {
    static const um_handler gift[] = {{.name = "um_rig_grant", .run = run_gift}, {0}};
    um_buffer json = {0};
    um_buffer_printf(&json, "{\"isItem\":%s,\"amount\":%" PRId64 ",\"name\":",
                     pocket == WALLET_ITEMS ? "true" : "false", amount);
    um_json_print_string(&json, um_text_of(name));
    um_buffer_append_byte(&json, '}');
    const um_value *refusal =
        um_get(call_with(self, client_job(self, gift), um_buffer_text(&json)), "message");
    um_buffer_fini(&json);
    if (refusal)
        log_error("cannot grant %s: %.*s", name, UM_PRINT(um_string(refusal)));
    UM_ENSURE(!refusal);
}

void um_rig_grant(um_rig *rig, const char *currency, int64_t amount) {
    give(rig, WALLET_CURRENCIES, currency, amount);
}

void um_rig_grant_item(um_rig *rig, const char *item, int64_t count) {
    give(rig, WALLET_ITEMS, item, count);
}

// --- What is stored

// False if no record can have that name.
static bool identify(const um_rig *self, um_target named, player_id *id) {
    bool is_test = self->player->flags & JOB_TEST_PLAYER;
    if (named.player)
        return player_id_parse_player(um_text_of(named.player), id);
    um_text name;
    if (!named.kind || !named.key ||
        !post_name_record(self->shown, named.kind, um_text_of(named.key), &name))
        return false;
    *id = player_id_of_shared(name, is_test);
    return true;
}

// False if there is no such record.
static bool read_record(const um_rig *self, um_target named, player_id *id, record *out) {
    if (!identify(self, named, id))
        return false;
    um_problem why;
    um_text stored = um_arena_copy(self->shown, rig_store_record(&self->store, *id));
    UM_ENSURE(record_decode(self->shown, stored, out, &why));
    return stored.size > 0;
}

static um_document read_document(const um_rig *self, um_target named, const char *name) {
    player_id id;
    record stored;
    const record_document *found =
        read_record(self, named, &id, &stored) ? record_find(&stored, um_text_of(name)) : NULL;
    if (!found)
        return (um_document){0};
    um_text body = record_is_outside(found)
                       ? um_arena_copy(self->shown, rig_store_body(&self->store, id, found->name))
                       : found->body;
    return (um_document){.value = decode_own(self->shown, body), .format = found->format};
}

static wallet read_wallet(const um_rig *self, um_target named) {
    wallet held;
    UM_ENSURE(wallet_parse(self->shown, read_document(self, named, WALLET_DOCUMENT), &held));
    return held;
}

const um_value *um_rig_document(const um_rig *rig, um_target of, const char *name) {
    return read_document(rig, of, name).value;
}

const um_value *um_rig_wallet(um_rig *rig, um_target of) {
    player_id id;
    record stored;
    if (!read_record(rig, of, &id, &stored))
        return NULL;
    wallet held = read_wallet(rig, of);
    um_open_map(&rig->scratch, NULL);
    wallet_put(&held, &rig->scratch);
    return take_value(&rig->scratch, rig->shown);
}

static int64_t amount_held(const um_rig *self, wallet_pocket pocket, const char *name) {
    wallet held = read_wallet(self, (um_target){.player = um_rig_player(self)});
    return wallet_amount(&held, pocket, um_text_of(name));
}

int64_t um_rig_balance(const um_rig *rig, const char *currency) {
    return amount_held(rig, WALLET_CURRENCIES, currency);
}

int64_t um_rig_item_count(const um_rig *rig, const char *item) {
    return amount_held(rig, WALLET_ITEMS, item);
}
