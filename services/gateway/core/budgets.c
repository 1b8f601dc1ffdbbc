#include "budgets.h"

#include "base/log.h"
#include "proto/wire.h"
#include "registry.h"
#include "settings/networks.h"

#include <math.h>
#include <stdlib.h>

enum { SITE_BYTES = 6 };

typedef struct storage_budget {
    budget_id id;
    table_link link;
    struct storage_budget *site; // held by it; NULL for IPv4, and for a site
    double bytes_per_ms;
    double whole_at_ms, unshared_ms;
    int64_t fresh_until_ms, refused_ms;
    size_t holds, changes; // the second of those in flight that may store
    bool may_be_proxy;
    list in_idle, in_unshared, in_refused;
} storage_budget;

void budgets_init(budget_book *self, int64_t bytes, const gateway_time *now) {
    *self = (budget_book){.bytes = bytes, .now = now};
    table_init(&self->by_id);
    list_init(&self->idle);
    list_init(&self->unshared);
    list_init(&self->refused);
}

static void release_entry(table_link *link) {
    free(UM_CONTAINER_OF(link, storage_budget, link));
}

void budgets_fini(budget_book *self) {
    table_fini(&self->by_id, release_entry);
}

// --- Remembering

static storage_budget *find(const budget_book *self, const budget_id *id) {
    table_link *link = table_find(&self->by_id, id, sizeof *id);
    return link ? UM_CONTAINER_OF(link, storage_budget, link) : NULL;
}

static storage_budget *hold(budget_book *self, const struct in6_addr *network, bool is_site) {
    budget_id id = {.is_site = is_site};
    memcpy(&id.network, network, is_site ? SITE_BYTES : sizeof *network);
    storage_budget *budget = find(self, &id);
    if (!budget) {
        budget = um_memory_new(1, sizeof *budget);
        budget->id = id;
        budget->bytes_per_ms =
            (double)self->bytes * (is_site ? BUDGETS_PER_SITE : 1) / BUDGET_REFILL_MS;
        table_insert(&self->by_id, &budget->link, &budget->id, sizeof id);
        if (!is_site && !IN6_IS_ADDR_V4MAPPED(network))
            budget->site = hold(self, network, true);
    }
    self->idle_count -= budget->in_idle.next != NULL;
    list_remove(&budget->in_idle);
    budget->holds++;
    return budget;
}

static void release(budget_book *self, storage_budget *budget) {
    if (!budget || --budget->holds > 0)
        return;
    list_append(&self->idle, &budget->in_idle);
    self->idle_count++;
}

static void end_notice(budget_book *self, storage_budget *budget) {
    if (!budget->in_refused.next)
        return;
    list_remove(&budget->in_refused);
    self->refused_count--;
    self->proxy_count -= budget->may_be_proxy;
}

void budgets_tick(budget_book *self) {
    LIST_EACH (link, &self->refused) {
        storage_budget *each = UM_CONTAINER_OF(link, storage_budget, in_refused);
        if (self->now->steady_ms - each->refused_ms <= BUDGET_NOTICE_MS)
            break;
        end_notice(self, each);
    }
    LIST_EACH (link, &self->idle) {
        if (self->idle_count <= BUDGETS_IDLE_MAX)
            break;
        storage_budget *each = UM_CONTAINER_OF(link, storage_budget, in_idle);
        list_remove(link);
        self->idle_count--;
        list_remove(&each->in_unshared);
        end_notice(self, each);
        release(self, each->site);
        table_remove(&self->by_id, &each->link);
        free(each);
    }
}

// --- Spending

static double owed_ms(const budget_book *self, const storage_budget *budget) {
    return fmax(budget->whole_at_ms - (double)self->now->steady_ms, 0);
}

static double bytes_left(const budget_book *self, const storage_budget *budget) {
    return (BUDGET_REFILL_MS - owed_ms(self, budget)) * budget->bytes_per_ms;
}

static void share_soon(budget_book *self, storage_budget *budget) {
    if (!budget->in_unshared.next)
        list_append(&self->unshared, &budget->in_unshared);
}

static bool has_room_for_change(budget_book *self, storage_budget *budget) {
    if (self->now->steady_ms < budget->fresh_until_ms)
        return bytes_left(self, budget) > (double)budget->changes * BUDGET_BYTES_PER_CHANGE;
    share_soon(self, budget);
    self->is_urgent = true;
    return false;
}

static unsigned flags_of(const budget_book *self, const storage_budget *budget) {
    double left = budget ? bytes_left(self, budget) : 1;
    return (left <= 0 ? JOB_BUDGET_SPENT : 0) |
           (left <= -(double)self->bytes / BUDGET_OVERDRAFT_PARTS ? JOB_BUDGET_OVERDRAWN : 0);
}

bool budgets_let_start(budget_book *self, gateway_request *request) {
    um_kind kind = request->route->kind;
    // A change that was let store is never refused afterwards, or the refusal would hide its
    // outcome from the store and not from the player.
    if (self->bytes == 0 || !request->sender || request->may_store || kind == UM_READ)
        return true;
    if (!request->budget)
        request->budget = hold(self, address_network(request->sender), false);
    storage_budget *budget = request->budget;
    unsigned flags = flags_of(self, budget) | flags_of(self, budget->site);
    request->flags = (request->flags & ~(JOB_BUDGET_SPENT | JOB_BUDGET_OVERDRAWN)) | flags;
    if (flags || kind != UM_CHANGE)
        return true;
    for (storage_budget *each = budget; each && !request->is_in_front; each = each->site) {
        if (!has_room_for_change(self, each))
            return false;
    }
    for (storage_budget *each = budget; each; each = each->site)
        each->changes++;
    request->may_store = true;
    return true;
}

void budgets_pass_on(const gateway_request *sender, gateway_request *delivery) {
    delivery->budget = sender->budget;
    if (delivery->budget)
        delivery->budget->holds++;
}

void budgets_charge(budget_book *self, const gateway_request *request, int64_t bytes) {
    for (storage_budget *each = request->budget; each && bytes != 0; each = each->site) {
        double ms = (double)bytes / each->bytes_per_ms;
        each->whole_at_ms = (double)self->now->steady_ms + owed_ms(self, each) + ms;
        each->unshared_ms += ms;
        share_soon(self, each);
        self->is_urgent |= each->unshared_ms * BUDGET_UNSHARED_PARTS >= BUDGET_REFILL_MS;
    }
}

void budgets_finish(budget_book *self, gateway_request *request) {
    for (storage_budget *each = request->budget; each; each = each->site)
        each->changes -= request->may_store;
    release(self, request->budget);
    request->budget = NULL;
}

// --- Telling the operator

static bool is_private(const struct in6_addr *network) {
    static const char *const ranges[] = {"127.0.0.0/8",    "10.0.0.0/8", "172.16.0.0/12",
                                         "192.168.0.0/16", "fc00::/7",   "::/64"};
    // The last stands for ::1, and would take in all of IPv4.
    network_list private = {.count = UM_COUNT_OF(ranges) - IN6_IS_ADDR_V4MAPPED(network)};
    for (size_t i = 0; i < private.count; i++)
        UM_ENSURE(network_parse(um_text_of(ranges[i]), &private.ranges[i]));
    return network_list_has(&private, network);
}

static void log_notice(const storage_budget *budget) {
    const struct in6_addr *network = &budget->id.network;
    char name[INET6_ADDRSTRLEN];
    network_print(network, name, sizeof name);
    const char *bits = budget->id.is_site ? "/48" : "/64";
    log_warning("%s%s has used its storage budget, so its changes are refused; see "
                "--address-storage-mb%s",
                name, IN6_IS_ADDR_V4MAPPED(network) ? "" : bits,
                budget->may_be_proxy ? ", and if it is a proxy, --trusted-proxy" : "");
}

void budgets_note_refusal(budget_book *self, const gateway_request *request) {
    storage_budget *budget = request->budget;
    if (!budget)
        return;
    if (flags_of(self, budget->site))
        budget = budget->site;
    self->refusals++;
    // Another gateway may have given it credit.
    share_soon(self, budget);
    if (!budget->in_refused.next) {
        budget->may_be_proxy =
            address_is_forwarding(request->sender) || is_private(&budget->id.network);
        self->refused_count++;
        self->proxy_count += budget->may_be_proxy;
        if (log_is_due(&self->notices) || self->refused_count == 1)
            log_notice(budget);
    }
    budget->refused_ms = self->now->steady_ms;
    list_append(&self->refused, &budget->in_refused);
}

void budgets_put(const budget_book *self, um_writer *out, const char *key) {
    um_open_map(out, key);
    um_put_int(out, "bytes", self->bytes);
    um_put_int(out, "addressesAtBudget", (int64_t)self->refused_count);
    um_put_bool(out, "mayBeProxy", self->proxy_count > 0);
    um_put_int(out, "refusals", (int64_t)self->refusals);
    um_close(out);
}

// --- Sharing

void budgets_take_unshared(budget_book *self, um_buffer *balances) {
    LIST_EACH (link, &self->unshared) {
        storage_budget *each = UM_CONTAINER_OF(link, storage_budget, in_unshared);
        budget_balance change = {each->id, (int64_t)each->unshared_ms};
        each->unshared_ms -= (double)change.ms;
        um_buffer_append(balances, &change, sizeof change);
        list_remove(link);
    }
    self->is_urgent = false;
}

void budgets_learn(budget_book *self, const budget_balance *shared) {
    storage_budget *budget = find(self, &shared->id);
    if (!budget)
        return;
    // Without Redis's word it goes by its own count, and does not ask again at once.
    budget->fresh_until_ms = self->now->steady_ms + BUDGET_FRESH_MS;
    if (shared->ms >= 0)
        budget->whole_at_ms = (double)(self->now->steady_ms + shared->ms) + budget->unshared_ms;
}
