#include "registry.h"

#include "base/dev.h"
#include "base/log.h"
#include "base/routing.h"
#include "codec/decode.h"
#include "codec/writer.h"
#include "proto/handlers.h"
#include "proto/limits.h"
#include "proto/wire.h"
#include "umpire/base.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ID_DIGITS_MAX = 10 };

static bool parse_id(um_text digits, int64_t *id) {
    if (digits.size == 0 || digits.size > ID_DIGITS_MAX)
        return false;
    *id = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.data[i] < '0' || digits.data[i] > '9')
            return false;
        *id = *id * 10 + (digits.data[i] - '0');
    }
    return true;
}

// The position of the first entry whose id is not below this one.
static size_t position_of(const alias_list *self, int64_t id) {
    size_t low = 0, high = self->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (self->entries[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const handler_alias *aliases_find(const alias_list *self, int64_t id) {
    size_t at = position_of(self, id);
    return at < self->count && self->entries[at].id == id ? &self->entries[at] : NULL;
}

static void add_alias(alias_list *self, handler_alias entry) {
    if (aliases_find(self, entry.id))
        return;
    size_t at = position_of(self, entry.id);
    memmove(&self->entries[at + 1], &self->entries[at], (self->count - at) * sizeof entry);
    self->entries[at] = entry;
    self->count++;
}

static void aliases_fini(alias_list *self) {
    free(self->entries);
    *self = (alias_list){0};
}

// Replaces the list with the `aliases` and `notices` of a pack's settings, with no routes yet.
// Entries that make no sense are left out, and an id that is both is an alias.
static void aliases_read(alias_list *self, const um_value *settings) {
    const um_value *names = um_get(settings, "aliases"), *notices = um_get(settings, "notices");
    aliases_fini(self);
    self->entries = um_memory_new(um_count(names) + um_count(notices), sizeof *self->entries);
    for (size_t i = 0; i < um_count(names); i++) {
        handler_alias entry = {.name = um_string(um_at(names, i))};
        if (parse_id(um_key_at(names, i), &entry.id) && entry.name.size > 0)
            add_alias(self, entry);
    }
    for (size_t i = 0; i < um_count(notices); i++) {
        if (um_is_int(um_at(notices, i)))
            add_alias(self, (handler_alias){.id = um_int(um_at(notices, i), 0), .is_notice = true});
    }
}

// --- Services, routes and workers

// A worker that would pass one of these is turned away.
enum { SERVICES_MAX = 256, ROUTES_MAX = 4096, WORKERS_MAX = 4096 };

static char *copy_of(const um_value *string) {
    return um_memory_copy(um_string(string).data, um_string(string).size);
}

static service *find_service(const registry *self, um_text name) {
    LIST_EACH (link, &self->services) {
        service *each = UM_CONTAINER_OF(link, service, in_registry);
        if (um_text_equal(name, um_text_of(each->name)))
            return each;
    }
    return NULL;
}

static service *add_service(registry *self, um_text name) {
    service *added = um_memory_new(1, sizeof *added);
    added->name = um_memory_copy(name.data, name.size);
    list_init(&added->workers);
    request_queue_init(&added->questions);
    request_queue_init(&added->backlog);
    added->backlog.is_backlog = true;
    request_queue_init(&added->queue);
    list_append(&self->services, &added->in_registry);
    self->service_count++;
    return added;
}

static route *set_route(registry *self, int64_t id, um_text name, service *owner) {
    route *found = registry_find_route(self, id);
    if (!found) {
        found = um_memory_new(1, sizeof *found);
        found->id = id;
        table_insert(&self->routes, &found->link, &found->id, sizeof found->id);
        list *before = self->all_routes.next;
        while (before != &self->all_routes && UM_CONTAINER_OF(before, route, in_registry)->id < id)
            before = before->next;
        list_append(before, &found->in_registry);
    }
    free(found->name);
    found->name = um_memory_copy(name.data, name.size);
    found->is_derived = routed_is_derived(id, found->name);
    found->service = owner;
    return found;
}

static void describe_route(route *self, const um_value *handler, um_text service_name) {
    self->kind = (um_kind)um_int(um_get(handler, "kind"), 0);
    self->flags = (unsigned)um_int(um_get(handler, "flags"), 0);
    self->access = (um_access)um_int(um_get(handler, "access"), UM_FOR_CLIENTS);
    const um_value *key = um_get(handler, "record");
    free(self->record_kind);
    free(self->record_key);
    self->record_kind = key ? copy_of(um_get(handler, "recordKind")) : NULL;
    self->record_key = key ? copy_of(key) : NULL;
    free(self->routed_by);
    self->routed_by = um_get(handler, "routedBy") ? copy_of(um_get(handler, "routedBy")) : NULL;
    snprintf(self->service_name, sizeof self->service_name, "%.*s", UM_PRINT(service_name));
    self->is_stopped = self->lacks_game = false;
}

static void add_own_route(registry *self, int64_t id, const char *name, um_kind kind) {
    route *added = set_route(self, id, um_text_of(name), self->unclaimed);
    describe_route(added, NULL, um_text_of("gateway"));
    added->kind = kind;
}

void registry_init(registry *self) {
    *self = (registry){.content_memory = um_arena_new(), .remembered_memory = um_arena_new()};
    list_init(&self->services);
    list_init(&self->all_routes);
    table_init(&self->routes);
    table_init(&self->workers);
    self->unclaimed = add_service(self, um_text_of(""));
    add_own_route(self, HANDLER_PING, "ping", UM_READ);
    add_own_route(self, HANDLER_GUEST_LOGIN, "guestLogin", UM_SHARED);
}

static void release_route(table_link *link) {
    route *each = UM_CONTAINER_OF(link, route, link);
    free(each->name);
    free(each->record_kind);
    free(each->record_key);
    free(each->routed_by);
    free(each);
}

void registry_fini(registry *self) {
    UM_ENSURE(self->workers.count == 0);
    table_fini(&self->workers, NULL);
    table_fini(&self->routes, release_route);
    LIST_EACH (link, &self->services) {
        service *each = UM_CONTAINER_OF(link, service, in_registry);
        free(each->name);
        free(each);
    }
    aliases_fini(&self->aliases);
    um_arena_destroy(&self->content_memory);
    um_arena_destroy(&self->remembered_memory);
}

route *registry_find_route(const registry *self, int64_t id) {
    table_link *link = table_find(&self->routes, &id, sizeof id);
    return link ? UM_CONTAINER_OF(link, route, link) : NULL;
}

// A name can outlive its id in Redis, so one that a worker offers comes first.
route *registry_find_route_named(const registry *self, um_text name, um_access access) {
    route *found = NULL;
    LIST_EACH (link, &self->all_routes) {
        route *each = UM_CONTAINER_OF(link, route, in_registry);
        if (each->access != access || !um_text_equal(name, um_text_of(each->name)))
            continue;
        if (registry_is_offered(each))
            return each;
        found = registry_has(found) ? found : each;
    }
    return found;
}

registry_worker *registry_find_worker(const registry *self, um_text address) {
    table_link *link = table_find(&self->workers, address.data, address.size);
    return link ? UM_CONTAINER_OF(link, registry_worker, link) : NULL;
}

const um_value *registry_setting(const registry *self, const char *name) {
    return um_get(um_get(self->content, "settings"), name);
}

bool registry_has_game(const registry *self, um_text name) {
    const um_value *games = registry_setting(self, "games");
    for (size_t i = 0; i < um_count(games); i++) {
        if (um_text_equal(name, um_string(um_at(games, i))))
            return true;
    }
    return !games;
}

bool registry_is_gateways_own(int64_t handler_id) {
    return handler_id == HANDLER_PING || handler_id == HANDLER_GUEST_LOGIN;
}

bool registry_is_for_clients(const route *handler, bool by_alias) {
    return handler->kind != UM_QUESTION && handler->access == UM_FOR_CLIENTS &&
           !handler->is_derived &&
           !(by_alias ? handler_is_operators(handler->id) : handler_is_internal(handler->id));
}

size_t registry_queued(const service *owner) {
    size_t count = owner->questions.count + owner->queue.count + owner->backlog.count;
    LIST_EACH (link, &owner->workers) {
        const registry_worker *each = UM_CONTAINER_OF(link, registry_worker, in_service);
        count += each->queue.count + each->records.count + each->records_backlog.count +
                 each->deliveries.count;
    }
    return count;
}

static bool has_route(const registry_worker *worker, const route *handler) {
    for (size_t i = 0; i < worker->route_count; i++) {
        if (worker->routes[i] == handler)
            return true;
    }
    return false;
}

bool registry_worker_serves(const registry_worker *worker, const route *handler) {
    return worker->credit > 0 && !worker->is_draining && has_route(worker, handler);
}

static bool any_worker(const route *handler, bool (*test)(const registry_worker *, const route *)) {
    LIST_EACH (link, &handler->service->workers) {
        if (test(UM_CONTAINER_OF(link, registry_worker, in_service), handler))
            return true;
    }
    return false;
}

bool registry_is_served(const route *handler) {
    return any_worker(handler, registry_worker_serves);
}

bool registry_is_offered(const route *handler) {
    return registry_is_gateways_own(handler->id) || any_worker(handler, has_route);
}

// In a real cluster a worker that has the handler may yet come back, as in a rollback.
static bool is_reloaded_away(const route *handler) {
    return dev_is_on() && !list_is_empty(&handler->service->workers);
}

bool registry_has(const route *handler) {
    return handler && (!(handler->is_stopped || handler->lacks_game || is_reloaded_away(handler)) ||
                       registry_is_offered(handler));
}

bool registry_lists(const registry *self, const route *handler) {
    return registry_is_offered(handler) ||
           (registry_has(handler) && handler->service_name[0] &&
            registry_find_route_named(self, um_text_of(handler->name), handler->access) == handler);
}

static bool is_name(const um_value *name) {
    return um_type_of(name) == UM_STRING && um_string(name).size > 0 &&
           um_string(name).size <= REGISTRY_NAME_BYTES_MAX;
}

static bool check_handler(const registry *self, const um_value *service_name,
                          const um_value *handler, um_problem *why) {
    int64_t id = um_int(um_get(handler, "id"), 0), kind = um_int(um_get(handler, "kind"), -1);
    if (id < 1 || id > UINT32_MAX || !is_name(um_get(handler, "name")) || kind < UM_CHANGE ||
        kind > UM_QUESTION)
        return um_problem_set(why,
                              "a handler needs an id from 1, a kind, and a name of up to %d bytes",
                              REGISTRY_NAME_BYTES_MAX);
    if (registry_is_gateways_own(id))
        return um_problem_set(why, "handler %" PRId64 " is the gateway's own", id);
    const route *known = registry_find_route(self, id);
    if (known && !um_is(service_name, known->service->name) && any_worker(known, has_route))
        return um_problem_set(why, "%.*s claims handler %" PRId64 ", which is %s's %s",
                              UM_PRINT(um_string(service_name)), id, known->service->name,
                              known->name);
    return true;
}

static bool has_room_for(const registry *self, const um_value *handlers) {
    size_t routes = self->routes.count;
    for (size_t i = 0; i < um_count(handlers); i++)
        routes += !registry_find_route(self, um_int(um_get(um_at(handlers, i), "id"), 0));
    return routes <= ROUTES_MAX && um_count(handlers) <= ROUTES_MAX;
}

static bool check_hello(const registry *self, const registry_worker *known, const um_value *hello,
                        um_problem *why) {
    int64_t version = um_int(um_at(hello, 1), 0);
    const um_value *name = um_get(um_at(hello, 3), "service");
    um_text who = is_name(name) ? um_string(name) : um_text_of("the worker");
    if (version != WIRE_VERSION)
        return um_problem_set(
            why, "%.*s speaks protocol version %" PRId64 " and the gateway %d; upgrade the %s",
            UM_PRINT(who), version, WIRE_VERSION, version < WIRE_VERSION ? "worker" : "gateway");
    const um_value *handlers = um_get(um_at(hello, 3), "handlers");
    if (!is_name(name) || (known && !um_is(name, known->service->name)))
        return um_problem_set(why, "a worker needs one service name, of up to %d bytes",
                              REGISTRY_NAME_BYTES_MAX);
    if ((!known && self->workers.count == WORKERS_MAX) ||
        (!find_service(self, um_string(name)) && self->service_count > SERVICES_MAX) ||
        !has_room_for(self, handlers))
        return um_problem_set(why,
                              "a gateway takes at most %d workers, %d services and %d handlers",
                              WORKERS_MAX, SERVICES_MAX, ROUTES_MAX);
    for (size_t i = 0; i < um_count(handlers); i++) {
        if (!check_handler(self, name, um_at(handlers, i), why))
            return false;
    }
    return true;
}

static registry_worker *add_worker(registry *self, um_text address, const um_value *about) {
    um_text name = um_string(um_get(about, "service"));
    registry_worker *worker = um_memory_new(1, sizeof *worker + address.size);
    worker->id = ++self->last_worker_id;
    worker->service = find_service(self, name);
    if (!worker->service)
        worker->service = add_service(self, name);
    worker->pid = um_int(um_get(about, "pid"), 0);
    worker->host = copy_of(um_get(about, "host"));
    worker->identity =
        decode_fingerprint(um_get(about, "host")) ^ decode_fingerprint(um_get(about, "pid"));
    request_queue_init(&worker->queue);
    request_queue_init(&worker->records);
    request_queue_init(&worker->records_backlog);
    worker->records_backlog.is_backlog = true;
    request_queue_init(&worker->deliveries);
    request_queue_init(&worker->batch);
    memcpy(worker->address, address.data, address.size);
    table_insert(&self->workers, &worker->link, worker->address, address.size);
    list_append(&worker->service->workers, &worker->in_service);
    log_info("%s joined (pid %" PRId64 " on %s)", worker->service->name, worker->pid, worker->host);
    return worker;
}

static void learn_routes(registry *self, registry_worker *worker, const um_value *handlers) {
    worker->route_count = um_count(handlers);
    worker->routes = um_memory_resize(worker->routes, worker->route_count, sizeof(route *));
    for (size_t i = 0; i < worker->route_count; i++) {
        const um_value *handler = um_at(handlers, i);
        route *learnt = set_route(self, um_int(um_get(handler, "id"), 0),
                                  um_string(um_get(handler, "name")), worker->service);
        describe_route(learnt, handler, um_text_of(worker->service->name));
        worker->routes[i] = learnt;
    }
}

// Workers notice a new pack at different moments, so the latest activation among them counts.
static void learn_content(registry *self, registry_worker *worker, const um_value *content) {
    worker->pack_activated_ms = um_int(um_get(content, "activatedMs"), 0);
    LIST_EACH (service_link, &self->services) {
        LIST_EACH (link, &UM_CONTAINER_OF(service_link, service, in_registry)->workers) {
            if (UM_CONTAINER_OF(link, registry_worker, in_service)->pack_activated_ms >
                worker->pack_activated_ms)
                return;
        }
    }
    um_writer copy = {0};
    um_put_value(&copy, NULL, content);
    um_arena_clear(self->content_memory);
    self->content = um_writer_value(&copy, self->content_memory);
    writer_fini(&copy);
}

// --- What Redis remembers

static bool lacks_game(const registry *self, const um_value *handler) {
    const um_value *games = um_get(handler, "games");
    for (size_t i = 0; i < um_count(games); i++) {
        if (registry_has_game(self, um_string(um_at(games, i))))
            return false;
    }
    return games != NULL;
}

// What a worker has told this gateway comes before what is remembered.
static void recall_handler(registry *self, const um_value *service_name, const um_value *handler) {
    int64_t id = um_int(um_get(handler, "id"), 0);
    route *known = registry_find_route(self, id);
    if (id < 1 || registry_is_gateways_own(id) || (!known && self->routes.count >= ROUTES_MAX))
        return;
    if (!known) {
        char name[REGISTRY_NAME_BYTES_MAX];
        snprintf(name, sizeof name, "handler %" PRId64, id);
        known = set_route(self, id, um_text_of(name), self->unclaimed);
    }
    if (known->service == self->unclaimed && is_name(um_get(handler, "name")) &&
        (uint64_t)um_int(um_get(handler, "kind"), -1) <= UM_QUESTION) {
        set_route(self, id, um_string(um_get(handler, "name")), self->unclaimed);
        describe_route(known, handler, um_string(service_name));
    }
    known->is_stopped = false;
}

static void stop_service(registry *self, um_text name) {
    service *stopped = find_service(self, name);
    if (name.size == 0 || (stopped && !list_is_empty(&stopped->workers)))
        return;
    if (stopped)
        stopped->is_retired = true;
    LIST_EACH (link, &self->all_routes) {
        route *each = UM_CONTAINER_OF(link, route, in_registry);
        each->is_stopped |= um_text_equal(name, um_text_of(each->service_name));
    }
}

// Works out again what depends on both the pack and the handlers, since either may come later.
static void follow_pack(registry *self) {
    for (size_t i = 0; i < um_count(self->remembered); i++) {
        const um_value *about = um_at(self->remembered, i), *handlers = um_get(about, "handlers");
        for (size_t j = 0; j < um_count(handlers); j++) {
            route *known = registry_find_route(self, um_int(um_get(um_at(handlers, j), "id"), 0));
            if (known && um_is(um_get(about, "service"), known->service_name))
                known->lacks_game = lacks_game(self, um_at(handlers, j));
        }
    }
    self->has_unnamed = false;
    LIST_EACH (link, &self->all_routes)
        self->has_unnamed |= !UM_CONTAINER_OF(link, route, in_registry)->service_name[0];
    aliases_read(&self->aliases, um_get(self->content, "settings"));
    for (size_t i = 0; i < self->aliases.count; i++) {
        handler_alias *each = &self->aliases.entries[i];
        each->route = registry_find_route_named(self, each->name, UM_FOR_CLIENTS);
    }
}

void registry_remember(registry *self, um_text known) {
    um_arena *memory = self->remembered_memory;
    um_arena_clear(memory);
    self->remembered = decode_own(memory, um_arena_copy(memory, known));
    for (size_t i = 0; i < um_count(self->remembered); i++) {
        const um_value *about = um_at(self->remembered, i), *handlers = um_get(about, "handlers");
        for (size_t j = 0; j < um_count(handlers); j++)
            recall_handler(self, um_get(about, "service"), um_at(handlers, j));
        if (um_get(about, "stopped"))
            stop_service(self, um_string(um_get(about, "service")));
    }
    follow_pack(self);
}

// --- Workers coming and going

registry_worker *registry_enrol(registry *self, um_text address, const um_value *hello,
                                um_problem *why) {
    registry_worker *worker = registry_find_worker(self, address);
    if (!check_hello(self, worker, hello, why))
        return NULL;
    const um_value *about = um_at(hello, 3);
    if (!worker)
        worker = add_worker(self, address, about);
    learn_routes(self, worker, um_get(about, "handlers"));
    learn_content(self, worker, um_get(about, "content"));
    follow_pack(self);
    return worker;
}

void registry_remove_worker(registry *self, registry_worker *worker) {
    UM_ENSURE(worker->queue.count + worker->records.count + worker->records_backlog.count +
                  worker->deliveries.count + worker->batch.count ==
              0);
    table_remove(&self->workers, &worker->link);
    list_remove(&worker->in_service);
    worker->service->is_retired = worker->is_draining;
    free(worker->routes);
    free(worker->host);
    free(worker);
}

// --- Workers that are turned away

static rejected_worker describe(const um_value *about) {
    rejected_worker who = {.pid = um_int(um_get(about, "pid"), 0)};
    snprintf(who.service, sizeof who.service, "%.*s",
             UM_PRINT(um_string(um_get(about, "service"))));
    snprintf(who.host, sizeof who.host, "%.*s", UM_PRINT(um_string(um_get(about, "host"))));
    um_utf8_mend(who.service);
    um_utf8_mend(who.host);
    return who;
}

static rejected_worker *find_rejection(rejection_list *self, const rejected_worker *who) {
    for (rejected_worker *each = self->entries; each < self->entries + REJECTIONS_MAX; each++) {
        if (each->pid == who->pid && strcmp(each->host, who->host) == 0 &&
            strcmp(each->service, who->service) == 0)
            return each;
    }
    return NULL;
}

void rejections_note(rejection_list *self, const um_value *about, const um_problem *why,
                     int64_t steady_ms) {
    rejected_worker who = describe(about);
    who.until_ms = steady_ms + LIMIT_SILENCE_MS;
    who.why = *why;
    um_utf8_mend(who.why.text);
    rejected_worker *place = find_rejection(self, &who);
    bool is_known = place && place->until_ms > steady_ms;
    for (size_t i = 0; !place && i < REJECTIONS_MAX; i++)
        place = self->entries[i].until_ms <= steady_ms ? &self->entries[i] : NULL;
    if (place)
        *place = who;
    if (place ? !is_known : log_is_due(&self->unlisted))
        log_error("a worker was turned away: %s (pid %" PRId64 " on %s)", why->text, who.pid,
                  who.host);
}

void rejections_forget(rejection_list *self, const um_value *about) {
    rejected_worker who = describe(about), *listed = find_rejection(self, &who);
    if (listed)
        *listed = (rejected_worker){0};
}

void rejections_put(const rejection_list *self, int64_t steady_ms, um_writer *out,
                    const char *key) {
    um_open_array(out, key);
    for (const rejected_worker *each = self->entries; each < self->entries + REJECTIONS_MAX;
         each++) {
        if (each->until_ms <= steady_ms)
            continue;
        um_open_map(out, NULL);
        um_put_string(out, "service", each->service);
        um_put_int(out, "pid", each->pid);
        um_put_string(out, "host", each->host);
        um_put_string(out, "reason", each->why.text);
        um_close(out);
    }
    um_close(out);
}
