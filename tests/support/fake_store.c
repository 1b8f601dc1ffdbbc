#include "support/fake_store.h"

#include "proto/limits.h"
#include "umpire/base.h"

#include <stdlib.h>

typedef struct stored_document {
    struct stored_document *next;
    um_buffer name, body;
} stored_document;

typedef struct {
    table_link link;
    player_id id;
    um_buffer record;
    stored_document *documents, *ledger; // an empty body is an absent one
    // Only the newest are kept, each in the slot of its number: the least that Redis promises.
    um_buffer receipts[RECEIPT_LISTS][LIMIT_RECEIPTS];
    size_t receipt_counts[RECEIPT_LISTS];
} stored_player;

static fake_store *of(player_store *interface) {
    return UM_CONTAINER_OF(interface, fake_store, interface);
}

static stored_player *find(const fake_store *self, player_id id) {
    table_link *link = table_find(&self->players, &id, sizeof id);
    return link ? UM_CONTAINER_OF(link, stored_player, link) : NULL;
}

static stored_player *find_or_add(fake_store *self, player_id id) {
    stored_player *player = find(self, id);
    if (!player) {
        player = um_memory_new(1, sizeof *player);
        player->id = id;
        table_insert(&self->players, &player->link, &player->id, sizeof id);
    }
    return player;
}

static void replace(um_buffer *kept, um_text bytes) {
    um_buffer_clear(kept);
    um_buffer_append(kept, bytes.data, bytes.size);
}

um_text fake_store_record(const fake_store *self, player_id player) {
    const stored_player *found = find(self, player);
    return found ? um_buffer_text(&found->record) : um_text_of("");
}

void fake_store_set_record(fake_store *self, player_id player, um_text bytes) {
    replace(&find_or_add(self, player)->record, bytes);
}

static bool load(player_store *interface, um_arena *memory, const player_id *players,
                 um_text *records, size_t count) {
    fake_store *self = of(interface);
    self->loads++;
    if (self->health == FAKE_STORE_DOWN)
        return false;
    for (size_t i = 0; i < count; i++)
        records[i] = um_arena_copy(memory, fake_store_record(self, players[i]));
    return true;
}

static um_buffer *body_of(stored_document **at, um_text name) {
    while (*at && !um_text_equal(um_buffer_text(&(*at)->name), name))
        at = &(*at)->next;
    if (!*at) {
        *at = um_memory_new(1, sizeof **at);
        replace(&(*at)->name, name);
    }
    return &(*at)->body;
}

static bool load_documents(player_store *interface, um_arena *memory, document_read *reads,
                           size_t count) {
    fake_store *self = of(interface);
    self->document_reads++;
    if (self->health == FAKE_STORE_DOWN)
        return false;
    for (document_read *read = reads; read < reads + count; read++) {
        stored_player *player = find_or_add(self, read->player);
        read->record = um_arena_copy(memory, um_buffer_text(&player->record));
        for (size_t i = 0; read->names[i]; i++)
            read->bodies[i] = um_arena_copy(
                memory, um_buffer_text(body_of(&player->documents, um_text_of(read->names[i]))));
    }
    return true;
}

static const um_value *receipts(player_store *interface, um_arena *memory, player_id id,
                                receipt_list which) {
    fake_store *self = of(interface);
    if (self->health == FAKE_STORE_DOWN)
        return NULL;
    const stored_player *player = find_or_add(self, id);
    size_t count = player->receipt_counts[which];
    um_writer out = {0};
    um_open_array(&out, NULL);
    for (size_t i = count > LIMIT_RECEIPTS ? count - LIMIT_RECEIPTS : 0; i < count; i++) {
        const um_buffer *each = &player->receipts[which][i % LIMIT_RECEIPTS];
        um_put_bytes(&out, NULL, each->data, each->size);
    }
    const um_value *found = um_writer_value(&out, memory);
    writer_fini(&out);
    return found;
}

static const um_value *ledger(player_store *interface, um_arena *memory, player_id id,
                              um_text field) {
    fake_store *self = of(interface);
    if (self->health == FAKE_STORE_DOWN)
        return NULL;
    um_writer out = {0};
    um_open_array(&out, NULL);
    for (const stored_document *each = find_or_add(self, id)->ledger; each; each = each->next) {
        if (each->body.size == 0 ||
            (field.size > 0 && !um_text_equal(um_buffer_text(&each->name), field)))
            continue;
        um_put_bytes(&out, NULL, each->name.data, each->name.size);
        um_put_bytes(&out, NULL, each->body.data, each->body.size);
    }
    if (field.size > 0 && writer_count(&out) == 0) {
        um_put_nil(&out, NULL);
        um_put_nil(&out, NULL);
    }
    const um_value *found = um_writer_value(&out, memory);
    writer_fini(&out);
    return field.size > 0 ? um_at(found, 1) : found;
}

static void edit_history(stored_player *player, const commit_item *item) {
    for (size_t i = 0; i < item->ledger_edit_count; i++)
        replace(body_of(&player->ledger, item->ledger_edits[i].field), item->ledger_edits[i].value);
    for (size_t i = 0; i < item->receipt_edit_count; i++) {
        const receipt_edit *edit = &item->receipt_edits[i];
        size_t slot = (player->receipt_counts[edit->list] + edit->index) % LIMIT_RECEIPTS;
        if (edit->index >= -LIMIT_RECEIPTS)
            replace(&player->receipts[edit->list][slot], edit->receipt);
    }
}

static void release_all(stored_document *rest) {
    for (stored_document *each; (each = rest) != NULL; free(each)) {
        rest = each->next;
        um_buffer_fini(&each->name);
        um_buffer_fini(&each->body);
    }
}

void fake_store_delete(fake_store *self, player_id id) {
    stored_player *player = find_or_add(self, id);
    um_buffer_clear(&player->record);
    release_all(player->documents);
    release_all(player->ledger);
    player->documents = player->ledger = NULL;
}

static void write_mail(fake_store *self, const commit_item *item) {
    if (item->mark.size > 0)
        fake_set_add(&self->marks, item->mark, FAKE_SET_NEVER);
    for (size_t i = 0; i < item->effect_count; i++) {
        fake_set_add(&self->messages, item->effects[i].bytes, 0);
        fake_set_add(&self->due, outbox_entry_id(item->effects[i].bytes),
                     self->clock->wall_ms + OUTBOX_FIRST_SWEEP_MS);
    }
    for (size_t i = 0; i < item->timer_edit_count; i++) {
        const timer_edit *edit = &item->timer_edits[i];
        if (edit->due_ms != 0)
            fake_set_add(&self->timers, edit->entry, edit->due_ms);
        else
            fake_set_remove(&self->timers, edit->entry);
    }
}

static void write_item(fake_store *self, commit_item *item) {
    stored_player *player = find_or_add(self, item->player);
    if (item->record.size > 0 && !item->is_sequel)
        replace(&player->record, item->record);
    for (size_t i = 0; i < item->documents.count; i++)
        replace(body_of(&player->documents, item->documents.each[i].name),
                item->documents.each[i].body);
    if (item->receipt.size > 0) {
        size_t slot = player->receipt_counts[item->list]++ % LIMIT_RECEIPTS;
        replace(&player->receipts[item->list][slot], item->receipt);
    }
    edit_history(player, item);
    write_mail(self, item);
    if (item->is_deletion)
        fake_store_delete(self, item->player);
    item->committed_ms = self->clock->wall_ms;
    self->writes++;
    self->effects += item->effect_count;
    if (self->after_write)
        self->after_write(self->context, item);
}

// What keeps the script from starting on a write, or else COMMIT_NOT_DONE.
static commit_outcome admit(const fake_store *self, const commit_item *item) {
    bool is_timed = item->mark.size == 0 || !self->ignores_delivery_deadlines;
    if (self->health == FAKE_STORE_FULL)
        return COMMIT_FULL;
    return is_timed && self->clock->wall_ms > item->deadline_ms ? COMMIT_LATE : COMMIT_NOT_DONE;
}

static commit_outcome judge(fake_store *self, um_arena *memory, commit_item *item) {
    if (item->mark.size > 0 && !self->ignores_marks && fake_set_find(&self->marks, item->mark))
        return COMMIT_MARKED;
    um_text stored = fake_store_record(self, item->player), stamp = stored;
    stamp.size = stamp.size < RECORD_STAMP_BYTES ? stamp.size : RECORD_STAMP_BYTES;
    if (!item->is_sequel && !um_text_equal(stamp, item->expected_stamp)) {
        item->stored = um_arena_copy(memory, stored);
        return COMMIT_STALE;
    }
    if (!commit_is_write(item))
        return COMMIT_DONE;
    if (item->mark.size > 0 && self->is_paused)
        return COMMIT_PAUSED;
    um_text sender = {(const char *)&item->player, sizeof item->player};
    if (item->undelivered_max > 0 &&
        (int64_t)fake_set_range(&self->messages, sender).count >= item->undelivered_max)
        return COMMIT_CROWDED;
    if (item->unless_in_ledger.size > 0 &&
        body_of(&find_or_add(self, item->player)->ledger, item->unless_in_ledger)->size > 0)
        return COMMIT_IN_LEDGER;
    return COMMIT_DONE;
}

// As in the script, every item is judged before any is written.
static void run_commit(fake_store *self, um_arena *memory, commit_item *const *items,
                       size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (commit_is_write(items[i]))
            items[i]->outcome = admit(self, items[i]);
    }
    commit_spread_failures(items, count);
    for (size_t i = 0; i < count; i++) {
        if (items[i]->outcome == COMMIT_NOT_DONE)
            items[i]->outcome = judge(self, memory, items[i]);
    }
    commit_spread_failures(items, count);
    for (size_t i = 0; i < count; i++) {
        if (items[i]->outcome == COMMIT_DONE && commit_is_write(items[i]))
            write_item(self, items[i]);
    }
}

static bool commit(player_store *interface, um_arena *memory, commit_item *const *items,
                   size_t count) {
    fake_store *self = of(interface);
    self->commits++;
    if (self->before_commit)
        self->before_commit(self->context);
    for (size_t i = 0; i < count; i++) {
        items[i]->outcome = COMMIT_NOT_DONE;
        for (size_t earlier = 0; earlier < i && !items[i]->is_sequel; earlier++)
            UM_ENSURE(memcmp(&items[earlier]->player, &items[i]->player, sizeof(player_id)) != 0);
    }
    if (self->health == FAKE_STORE_DOWN)
        return false;
    if (self->health != FAKE_STORE_LOSES_COMMIT)
        run_commit(self, memory, items, count);
    if (self->health == FAKE_STORE_WELL || self->health == FAKE_STORE_FULL)
        return true;
    for (size_t i = 0; i < count; i++) {
        items[i]->outcome = commit_is_write(items[i]) ? COMMIT_UNSURE : COMMIT_NOT_DONE;
        items[i]->has_fallen = false;
    }
    commit_spread_failures(items, count);
    return false;
}

static mark_outcome mark_running(player_store *interface, um_arena *memory, request_uid request,
                                 bool is_running) {
    (void)memory;
    fake_store *self = of(interface);
    um_buffer *marks = &self->running;
    if (self->health == FAKE_STORE_DOWN)
        return MARK_FAILED;
    size_t at = 0;
    while (at < marks->size && memcmp(marks->data + at, &request, sizeof request) != 0)
        at += sizeof request;
    if (is_running == (at < marks->size))
        return MARK_WAS_SO;
    if (is_running) {
        um_buffer_append(marks, &request, sizeof request);
    } else {
        marks->size -= sizeof request;
        memmove(marks->data + at, marks->data + marks->size, sizeof request);
    }
    return MARK_CHANGED;
}

void fake_store_init(fake_store *self, const fake_clock *clock) {
    *self = (fake_store){
        .interface = {.load = load,
                      .load_documents = load_documents,
                      .receipts = receipts,
                      .ledger = ledger,
                      .commit = commit,
                      .mark_running = mark_running},
        .clock = clock,
    };
    table_init(&self->players);
}

static void release(table_link *link) {
    stored_player *player = UM_CONTAINER_OF(link, stored_player, link);
    um_buffer_fini(&player->record);
    release_all(player->documents);
    release_all(player->ledger);
    for (size_t which = 0; which < RECEIPT_LISTS; which++) {
        for (size_t i = 0; i < LIMIT_RECEIPTS; i++)
            um_buffer_fini(&player->receipts[which][i]);
    }
    free(player);
}

void fake_store_fini(fake_store *self) {
    um_buffer_fini(&self->running);
    fake_set_fini(&self->messages);
    fake_set_fini(&self->due);
    fake_set_fini(&self->marks);
    fake_set_fini(&self->timers);
    table_fini(&self->players, release);
}
