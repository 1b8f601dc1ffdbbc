#include "store/packs_shelf.h"

#include "base/memory.h"
#include "store/keys.h"
#include "store/replays.h"
#include "store/scan.h"

#include <stdlib.h>

static const char list_script[] = {
#include "packs_list.lua.inc"
};

static const char drop_script[] = {
#include "packs_drop.lua.inc"
};

static stored_pack *find(const pack_shelf *self, um_text id) {
    for (size_t i = 0; i < self->count; i++) {
        if (um_text_equal(id, um_text_of(self->packs[i].id.string)))
            return &self->packs[i];
    }
    return NULL;
}

// An entry is "ID ACTIVATED_MS HOW", and the newest is first.
static void read_history(pack_shelf *self, arena *memory, const um_value *history) {
    size_t rank = 0;
    int64_t replaced_ms = 0;
    for (size_t i = 0; i < um_count(history); i++) {
        const char *entry = arena_copy(memory, um_string(um_at(history, i))).data;
        um_text id = {entry, strcspn(entry, " ")};
        char *rest = NULL;
        int64_t activated_ms = strtoll(entry + id.size, &rest, 10);
        stored_pack *pack = find(self, id);
        if (pack && pack->rank == SIZE_MAX) {
            pack->rank = rank++;
            pack->activated_ms = activated_ms;
            pack->replaced_ms = replaced_ms;
            pack->how = um_text_of(rest + strspn(rest, " "));
        }
        replaced_ms = activated_ms;
    }
    // The history is short, and all that is known of the rest is that they went before its start.
    for (size_t i = 0; i < self->count; i++) {
        if (self->packs[i].rank == SIZE_MAX)
            self->packs[i].replaced_ms = replaced_ms;
    }
}

static int compare_ranks(const void *first, const void *second) {
    const stored_pack *a = first;
    const stored_pack *b = second;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return strcmp(a->id.string, b->id.string);
}

bool packs_list(store *redis, arena *memory, pack_shelf *out, problem *why) {
    enum { NOW_SECONDS, CURRENT, ACTIVATED_MS, HISTORY, STORED };
    um_text keys[] = {um_text_of(KEY_CONTENT), um_text_of(KEY_PACKS),
                      um_text_of(KEY_CONTENT_HISTORY)};
    const um_value *reply =
        store_eval_texts(redis, memory, list_script, COUNT_OF(keys), keys, COUNT_OF(keys));
    if (!reply)
        return problem_set(why, "%s", store_last_problem(redis));
    const um_value *stored = um_at(reply, STORED);
    *out = (pack_shelf){
        .packs = arena_alloc(memory, um_count(stored) + 1, sizeof *out->packs),
        .now_ms = um_int(um_at(reply, NOW_SECONDS), 0) * 1000,
        .activated_ms = um_int(um_at(reply, ACTIVATED_MS), 0),
    };
    for (size_t i = 0; i < um_count(stored); i++) {
        um_text id = um_string(um_at(um_at(stored, i), 0));
        stored_pack pack = {
            .bytes = um_int(um_at(um_at(stored, i), 1), 0),
            .is_current = um_text_equal(id, um_string(um_at(reply, CURRENT))),
            .rank = SIZE_MAX,
            .how = um_text_of(""),
        };
        if (pack_id_parse(id, &pack.id))
            out->packs[out->count++] = pack;
    }
    read_history(out, memory, um_at(reply, HISTORY));
    qsort(out->packs, out->count, sizeof *out->packs, compare_ranks);
    return true;
}

static void spare(void *shelf, um_text id) {
    stored_pack *pack = find(shelf, id);
    if (pack)
        pack->is_dropped = false;
}

static bool spare_named_packs(void *shelf, const scanned_player *player, problem *why) {
    if (player->fault) {
        player_uuid uuid = player_id_format(player->id);
        return problem_set(why, "cannot tell which packs player %s needs: %s", uuid.string,
                           player->fault);
    }
    for (size_t i = 0; i < player->record.document_count; i++)
        spare(shelf, player->record.documents[i].pack_id);
    return true;
}

static bool drop_marked(store *redis, arena *memory, const pack_shelf *shelf, problem *why) {
    store_arguments arguments = {0};
    store_arguments_add(&arguments, um_text_of(KEY_CONTENT));
    store_arguments_add(&arguments, um_text_of(KEY_PACKS));
    store_arguments_add_int(&arguments, shelf->activated_ms);
    for (size_t i = 0; i < shelf->count; i++) {
        if (shelf->packs[i].is_dropped)
            store_arguments_add(&arguments, um_text_of(shelf->packs[i].id.string));
    }
    const um_value *reply = store_eval(redis, memory, drop_script, 2, &arguments);
    store_arguments_fini(&arguments);
    if (!reply)
        return problem_set(why, "%s", store_last_problem(redis));
    return um_int(reply, 0) == 1 ||
           problem_set(why, "the current pack changed meanwhile, so none was dropped: try again");
}

bool packs_prune(store *redis, arena *memory, pack_retention keep, pack_shelf *out, problem *why) {
    if (!packs_list(redis, memory, out, why))
        return false;
    bool has_candidates = false;
    for (stored_pack *pack = out->packs; pack < out->packs + out->count; pack++) {
        bool is_recent =
            pack->rank < (size_t)keep.latest ||
            (keep.seconds > 0 && out->now_ms - pack->replaced_ms < keep.seconds * 1000);
        pack->is_dropped = !pack->is_current && !is_recent;
        has_candidates |= pack->is_dropped;
    }
    return !has_candidates ||
           (scan_players(redis, spare_named_packs, out, why) &&
            replays_visit_packs(redis, spare, out, why) && drop_marked(redis, memory, out, why));
}
