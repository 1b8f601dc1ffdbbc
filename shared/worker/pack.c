#include "worker/pack.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/log.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "store/pack_check.h"
#include "store/packs.h"
#include "umpire/base.h"

#include <stdlib.h>

enum { PACK_FORMAT = 1 };

typedef struct built_view {
    struct built_view *next;
    const um_view *view;
    void *built;
} built_view;

struct um_pack {
    pack_id id;
    um_arena *memory;
    const um_value *content;
    // Behind a pointer, since views are built on demand through a const pack. Newest first.
    built_view **views;
};

um_pack *pack_new(um_text bytes, um_problem *why) {
    um_pack *self = um_memory_new(1, sizeof *self);
    self->id = pack_id_of(bytes);
    self->memory = um_arena_new();
    self->views = um_arena_alloc(self->memory, 1, sizeof(built_view *));
    self->content = decode(self->memory, um_arena_copy(self->memory, bytes), why);
    if (um_int(um_get(self->content, "format"), 0) != PACK_FORMAT) {
        um_problem_describe(why, "pack %s is not of format %d", self->id.string, PACK_FORMAT);
        pack_destroy(&self);
    }
    return self;
}

um_pack *pack_new_empty(void) {
    um_writer out = {0};
    um_open_map(&out, NULL);
    um_put_int(&out, "format", PACK_FORMAT);
    um_problem why;
    um_pack *self = pack_new(writer_finish(&out), &why);
    writer_fini(&out);
    return self;
}

um_pack *pack_new_stored(um_text id, um_text bytes, um_problem *why) {
    pack_id actual = pack_id_of(bytes);
    if (um_text_equal(id, um_text_of(actual.string)))
        return pack_new(bytes, why);
    um_problem_describe(why, "pack %.*s is damaged: it does not match its hash", UM_PRINT(id));
    return NULL;
}

void pack_destroy(um_pack **self) {
    if (!*self)
        return;
    for (built_view *each = *(*self)->views; each; each = each->next) {
        if (each->built && each->view->destroy)
            each->view->destroy(each->built);
    }
    um_arena_destroy(&(*self)->memory);
    free(*self);
    *self = NULL;
}

bool pack_passes(const um_pack *self, const um_service *service, um_problem *why) {
    why->text[0] = '\0';
    if (!service->check_pack || service->check_pack(self->content, why))
        return true;
    return um_problem_set(why, "%s", why->text[0] ? why->text : "its check gives no reason");
}

const char *um_pack_id(const um_pack *pack) {
    return pack->id.string;
}

const um_value *um_pack_content(const um_pack *pack) {
    return pack->content;
}

const um_value *um_content(const um_call *call, const char *name) {
    return um_get(um_get(um_current_pack(call)->content, "custom"), name);
}

const void *um_pack_view(const um_pack *pack, const um_view *view) {
    for (built_view *each = *pack->views; each; each = each->next) {
        if (each->view == view)
            return each->built;
    }
    built_view *added = um_arena_alloc(pack->memory, 1, sizeof *added);
    *added = (built_view){.next = *pack->views, .view = view, .built = view->build(pack->content)};
    *pack->views = added;
    return added->built;
}

// --- The cache

enum {
    PACKS_KEPT = 8,
    // A hosted check may have failed only for want of time.
    RECHECK_MS = 30 * 1000,
};

typedef struct {
    list age;
    um_pack *pack;
} cached_pack;

struct pack_cache {
    store *redis;
    um_arena *memory;
    list newest_first;
    const um_pack *current;
    int64_t activated_ms;

    const um_service *service;
    pack_checker checker;
    pack_id refused; // the last current pack to fail the check
    int64_t recheck_ms;
};

pack_cache *pack_cache_new(store *redis, um_arena *memory, const um_service *service) {
    pack_cache *self = um_memory_new(1, sizeof *self);
    self->redis = redis;
    self->memory = memory;
    self->service = service;
    self->checker = pack_checker_of(service->name);
    list_init(&self->newest_first);
    return self;
}

static void keep_newest(pack_cache *self, size_t count) {
    LIST_EACH (link, &self->newest_first) {
        cached_pack *each = UM_CONTAINER_OF(link, cached_pack, age);
        if (count > 0) {
            count--;
        } else if (each->pack != self->current) {
            list_remove(link);
            pack_destroy(&each->pack);
            free(each);
        }
    }
}

void pack_cache_destroy(pack_cache **self) {
    if (!*self)
        return;
    if ((*self)->service->check_pack)
        pack_checker_leave(&(*self)->checker, (*self)->redis, (*self)->memory);
    (*self)->current = NULL;
    keep_newest(*self, 0);
    free(*self);
    *self = NULL;
}

const um_pack *pack_cache_find(void *packs, um_text id, bool *is_unreachable) {
    pack_cache *self = packs;
    LIST_EACH (link, &self->newest_first) {
        cached_pack *each = UM_CONTAINER_OF(link, cached_pack, age);
        if (um_text_equal(id, um_text_of(um_pack_id(each->pack)))) {
            list_prepend(&self->newest_first, link);
            return each->pack;
        }
    }
    const um_value *bytes = packs_fetch(self->redis, self->memory, id);
    *is_unreachable = bytes == NULL;
    if (um_type_of(bytes) != UM_BYTES)
        return NULL;
    um_problem why;
    um_pack *pack = pack_new_stored(id, um_string(bytes), &why);
    if (!pack) {
        log_error("%s", why.text);
        return NULL;
    }
    cached_pack *added = um_memory_new(1, sizeof *added);
    added->pack = pack;
    list_prepend(&self->newest_first, &added->age);
    return pack;
}

static void judge_candidate(pack_cache *self) {
    um_text bytes = pack_checker_poll(&self->checker, self->redis, self->memory);
    if (bytes.size == 0)
        return;
    um_problem why;
    um_pack *pack = pack_new(bytes, &why);
    bool passes = pack && pack_passes(pack, self->service, &why);
    pack_checker_judge(&self->checker, self->redis, self->memory, bytes, passes ? "" : why.text);
    pack_destroy(&pack);
}

// A rollback or a restore, or a push while the service was down, has asked no one.
static bool may_adopt(pack_cache *self, const um_pack *pack, um_problem *why) {
    bool was_refused = self->current && strcmp(pack->id.string, self->refused.string) == 0;
    if (was_refused && clock_steady_ms() < self->recheck_ms)
        return false;
    if (pack_passes(pack, self->service, why))
        return true;
    um_problem_describe(why, "%s refuses the current pack, %s: %s", self->service->name,
                        pack->id.string, why->text);
    if (self->current && !was_refused)
        log_error("%s. It keeps pack %s", why->text, self->current->id.string);
    self->refused = pack->id;
    self->recheck_ms = clock_steady_ms() + RECHECK_MS;
    return false;
}

bool pack_cache_refresh(pack_cache *self, pack_activation latest, um_problem *why) {
    if (self->service->check_pack)
        judge_candidate(self);
    if (!latest.id.string[0])
        return um_problem_set(why, "Redis holds no content pack; `umpire content seed` stores one");
    bool is_unreachable = false;
    const um_pack *pack = pack_cache_find(self, um_text_of(latest.id.string), &is_unreachable);
    if (is_unreachable)
        return um_problem_set(why, "%s", store_last_problem(self->redis));
    if (!pack)
        return um_problem_set(why, "the current pack, %s, cannot be read", latest.id.string);
    if (pack == self->current || may_adopt(self, pack, why)) {
        self->current = pack;
        self->activated_ms = latest.activated_ms;
        self->refused = (pack_id){0};
    }
    keep_newest(self, PACKS_KEPT);
    return self->current != NULL;
}

bool pack_cache_is_refused(const pack_cache *self) {
    return !self->current && self->refused.string[0];
}

const um_pack *pack_cache_current(const pack_cache *self) {
    return self->current;
}

int64_t pack_cache_activated_ms(const pack_cache *self) {
    return self->activated_ms;
}
