#include "pushes.h"

#include "base/log.h"
#include "codec/scan.h"
#include "proto/limits.h"

#include <stdlib.h>

struct topic_broadcast {
    um_text topic;
    gateway_push push;
    char storage[];
};

static void topic_queue_fini(topic_queue *self) {
    for (size_t i = 0; i < self->count; i++)
        free(self->waiting[i]);
    *self = (topic_queue){0};
}

static void topic_queue_add(topic_queue *self, um_text topic, const gateway_push *push) {
    size_t at = 0;
    while (at < self->count && !um_text_equal(self->waiting[at]->topic, topic))
        at++;
    if (at == TOPICS_WAITING_MAX) {
        if (log_is_due(&self->dropped))
            log_warning("broadcasts on %d topics are waiting; dropping one", TOPICS_WAITING_MAX);
        return;
    }
    topic_broadcast *added =
        um_memory_new(1, sizeof *added + topic.size + push->event.size + push->data.size);
    char *room = added->storage;
    added->topic = trailing_text_keep(&room, topic);
    added->push.event = trailing_text_keep(&room, push->event);
    added->push.data = trailing_text_keep(&room, push->data);
    if (at < self->count)
        free(self->waiting[at]);
    else
        self->count++;
    self->waiting[at] = added;
}

static int64_t paused_until_ms(const topic_queue *self) {
    if (self->latest.is_under_way)
        return INT64_MAX;
    return self->latest_began_ms + (int64_t)(self->latest.recipients / TOPIC_RECIPIENTS_PER_MS);
}

// Returns when the next one is due, or INT64_MAX.
static int64_t topic_queue_deliver_due(topic_queue *self, peer_table *to, int64_t now_ms) {
    while (self->count > 0 && now_ms >= paused_until_ms(self)) {
        topic_broadcast *first = self->waiting[0];
        self->count--;
        for (size_t i = 0; i < self->count; i++)
            self->waiting[i] = self->waiting[i + 1];
        self->latest_began_ms = now_ms;
        peers_broadcast(to, &first->push, &self->latest);
        free(first);
    }
    return self->count > 0 ? paused_until_ms(self) : INT64_MAX;
}

// --- Delayed pushes

// Further delayed pushes are dropped.
enum { DELAYED_BYTES_MAX = 64 * 1024 * 1024 };

struct delayed_push {
    int64_t due_ms;
    uint64_t order; // keeps pushes that are due together in the order they came
    bool is_broadcast, is_test;
    um_text players; // one id after another
    gateway_push push;
    size_t bytes;
    char storage[];
};

void pushes_fini(push_schedule *self) {
    for (size_t i = 0; i < self->count; i++)
        free(self->heap[i]);
    free(self->heap);
    topic_queue_fini(&self->topics);
    *self = (push_schedule){0};
}

static bool is_before(const delayed_push *a, const delayed_push *b) {
    return a->due_ms != b->due_ms ? a->due_ms < b->due_ms : a->order < b->order;
}

static void heap_add(push_schedule *self, delayed_push *added) {
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 1;
        self->heap = um_memory_resize(self->heap, self->capacity, sizeof(delayed_push *));
    }
    size_t at = self->count++;
    for (; at > 0 && is_before(added, self->heap[(at - 1) / 2]); at = (at - 1) / 2)
        self->heap[at] = self->heap[(at - 1) / 2];
    self->heap[at] = added;
}

static delayed_push *heap_take_first(push_schedule *self) {
    delayed_push *first = self->heap[0], *moved = self->heap[--self->count];
    size_t at = 0;
    for (size_t child = 1; child < self->count; at = child, child = 2 * at + 1) {
        child += child + 1 < self->count && is_before(self->heap[child + 1], self->heap[child]);
        if (!is_before(self->heap[child], moved))
            break;
        self->heap[at] = self->heap[child];
    }
    self->heap[at] = moved;
    return first;
}

static void deliver(peer_table *to, const delayed_push *self) {
    if (self->is_broadcast)
        peers_broadcast(to, &self->push, NULL);
    // One for several players is printed once.
    um_buffer formats[PUSH_FORMATS] = {0};
    gateway_push push = self->push;
    push.formats = self->players.size > sizeof(player_id) ? formats : NULL;
    for (size_t at = 0; at < self->players.size; at += sizeof(player_id)) {
        player_id id;
        memcpy(&id, self->players.data + at, sizeof id);
        const gateway_player *player = self->is_test ? peers_find_player(to, id) : NULL;
        if (!self->is_test || (player && player->is_test_player))
            peers_push(to, id, &push);
    }
    for (size_t i = 0; i < PUSH_FORMATS; i++)
        um_buffer_fini(&formats[i]);
}

static void schedule(push_schedule *self, const delayed_push *draft) {
    const gateway_push *push = &draft->push;
    size_t bytes = sizeof *draft + draft->players.size + push->event.size + push->data.size;
    if (self->bytes + bytes > DELAYED_BYTES_MAX) {
        if (log_is_due(&self->dropped))
            log_warning("delayed pushes are over %d bytes; dropping one", DELAYED_BYTES_MAX);
        return;
    }
    delayed_push *kept = um_memory_new(1, bytes);
    *kept = *draft;
    kept->order = self->added++;
    kept->bytes = bytes;
    char *room = kept->storage;
    kept->players = trailing_text_keep(&room, draft->players);
    kept->push.event = trailing_text_keep(&room, push->event);
    kept->push.data = trailing_text_keep(&room, push->data);
    self->bytes += bytes;
    heap_add(self, kept);
}

void pushes_accept(push_schedule *self, peer_table *to, const um_value *pushes, int64_t now_ms) {
    for (size_t i = 0; i < um_count(pushes); i++) {
        const um_value *items = um_at(pushes, i);
        int64_t delay_ms = um_int(um_at(items, 2), 0);
        delayed_push draft = {
            .push = {.event = um_string(um_at(items, 1)), .data = um_string(um_at(items, 3))}};
        draft.is_broadcast = um_type_of(um_at(items, 0)) == UM_NIL;
        draft.players = um_string(um_at(items, 0));
        draft.is_test = um_bool(um_at(items, 5), false);
        bool is_addressed =
            draft.is_broadcast ? !draft.is_test : draft.players.size % sizeof(player_id) == 0;
        um_problem why;
        if (!is_addressed || !scan_check(draft.push.data, &why) || delay_ms > LIMIT_PUSH_DELAY_MS)
            continue;
        um_text topic = um_string(um_at(items, 4));
        if (delay_ms <= 0 && draft.is_broadcast && topic.size > 0) {
            topic_queue_add(&self->topics, topic, &draft.push);
            topic_queue_deliver_due(&self->topics, to, now_ms);
        } else if (delay_ms <= 0) {
            deliver(to, &draft);
        } else {
            // The clock counts whole ms, and a push must never come early.
            draft.due_ms = now_ms + delay_ms + 1;
            schedule(self, &draft);
        }
    }
}

int64_t pushes_deliver_due(push_schedule *self, peer_table *to, int64_t now_ms) {
    peers_send_slice(to);
    while (self->count > 0 && self->heap[0]->due_ms <= now_ms) {
        delayed_push *due = heap_take_first(self);
        deliver(to, due);
        self->bytes -= due->bytes;
        free(due);
    }
    int64_t delayed_ms = self->count > 0 ? self->heap[0]->due_ms : INT64_MAX;
    int64_t topic_ms = topic_queue_deliver_due(&self->topics, to, now_ms);
    if (peers_is_broadcasting(to))
        return now_ms;
    return delayed_ms < topic_ms ? delayed_ms : topic_ms;
}
