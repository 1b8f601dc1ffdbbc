#include "addresses.h"

#include "base/log.h"
#include "settings/networks.h"

#include <stdlib.h>
#include <string.h>

enum {
    UNITS_PER_PLAYER_REQUEST = 10,
    PLAYER_REQUESTS_PER_GUEST = 4,
    GUEST_BURST_SECONDS = 20,
    OPEN_PER_PLAYER_REQUEST = 5,
    // A browser opens six connections for one page.
    OPEN_MIN = 16,
    // However much one message or reply costs, its address is heard again this long after.
    DEBT_MS_MAX = 1000,
    MEMORY_MS = GUEST_BURST_SECONDS * 1000,
    // For their age. A crowd that left together is forgotten over several turns of the loop.
    FORGOTTEN_AT_ONCE_MAX = 2048,
    PROXY_MEMORY_MS = 10 * 60 * 1000,
    NETWORK_BYTES = 8,
    SECOND_US = 1000000,
};

struct client_address {
    address_book *book;
    struct in6_addr network;
    table_link link;
    size_t holds[HOLD_KINDS];
    rate_bucket work, waste, guests, guesses;
    bool is_forwarding;
    list in_idle;
    int64_t idle_since_ms;
};

void addresses_init(address_book *self, int64_t rate_limit, const gateway_time *now) {
    int64_t guests = (rate_limit + PLAYER_REQUESTS_PER_GUEST - 1) / PLAYER_REQUESTS_PER_GUEST;
    int64_t open = rate_limit * OPEN_PER_PLAYER_REQUEST;
    *self = (address_book){
        .units_per_second = rate_limit * UNITS_PER_PLAYER_REQUEST,
        .guests_per_second = guests,
        .guests_burst = guests * GUEST_BURST_SECONDS,
        .open_max = open > OPEN_MIN ? open : OPEN_MIN,
        .now = now,
    };
    table_init(&self->by_network);
    list_init(&self->idle);
}

static void release_entry(table_link *link) {
    free(UM_CONTAINER_OF(link, client_address, link));
}

void addresses_fini(address_book *self) {
    table_fini(&self->by_network, release_entry);
}

void addresses_forget_idle(address_book *self) {
    size_t seen = 0;
    LIST_EACH (link, &self->idle) {
        client_address *each = UM_CONTAINER_OF(link, client_address, in_idle);
        if (self->idle_count <= ADDRESSES_IDLE_MAX &&
            (self->now->steady_ms - each->idle_since_ms <= MEMORY_MS ||
             ++seen > FORGOTTEN_AT_ONCE_MAX))
            return;
        list_remove(link);
        self->idle_count--;
        table_remove(&self->by_network, &each->link);
        free(each);
    }
}

client_address *addresses_hold(address_book *self, const struct in6_addr *ip,
                               address_hold_kind kind) {
    if (self->units_per_second == 0)
        return NULL;
    struct in6_addr network = *ip;
    if (!IN6_IS_ADDR_V4MAPPED(ip))
        memset(&network.s6_addr[NETWORK_BYTES], 0, sizeof network - NETWORK_BYTES);
    table_link *link = table_find(&self->by_network, &network, sizeof network);
    if (link)
        return address_hold(UM_CONTAINER_OF(link, client_address, link), kind);
    client_address *added = um_memory_new(1, sizeof *added);
    added->book = self;
    added->network = network;
    table_insert(&self->by_network, &added->link, &added->network, sizeof network);
    return address_hold(added, kind);
}

client_address *address_hold(client_address *self, address_hold_kind kind) {
    if (!self)
        return NULL;
    self->book->idle_count -= self->in_idle.next != NULL;
    list_remove(&self->in_idle);
    self->holds[kind]++;
    return self;
}

void address_release(client_address **self, address_hold_kind kind) {
    client_address *address = *self;
    if (!address)
        return;
    *self = NULL;
    UM_ENSURE(address->holds[kind] > 0);
    address->holds[kind]--;
    for (size_t i = 0; i < HOLD_KINDS; i++) {
        if (address->holds[i] > 0)
            return;
    }
    address_book *book = address->book;
    address->idle_since_ms = book->now->steady_ms;
    list_append(&book->idle, &address->in_idle);
    if (++book->idle_count > ADDRESSES_IDLE_MAX)
        addresses_forget_idle(book);
}

size_t address_held(const client_address *self, address_hold_kind kind) {
    return self ? self->holds[kind] : 0;
}

const struct in6_addr *address_network(const client_address *self) {
    return &self->network;
}

void address_note_forwarding(client_address *self) {
    if (self)
        self->is_forwarding = true;
}

void addresses_note_untrusted_proxy(address_book *self, const struct in6_addr *sender) {
    bool is_news = self->now->steady_ms >= self->untrusted_until_ms;
    self->untrusted_proxy = *sender;
    self->untrusted_until_ms = self->now->steady_ms + PROXY_MEMORY_MS;
    if (!is_news)
        return;
    char name[INET6_ADDRSTRLEN];
    network_print(sender, name, sizeof name);
    log_warning("%s forwards requests, and its clients count as one address; if it is your proxy, "
                "add --trusted-proxy %s",
                name, name);
}

void addresses_put_untrusted_proxy(const address_book *self, um_writer *out, const char *key) {
    if (self->now->steady_ms >= self->untrusted_until_ms)
        return;
    char name[INET6_ADDRSTRLEN];
    network_print(&self->untrusted_proxy, name, sizeof name);
    um_put_string(out, key, name);
}

bool address_is_forwarding(const client_address *self) {
    return self && self->is_forwarding;
}

static int64_t whole_burst_at_us(const address_book *book) {
    return book->now->steady_ms * 1000 + (int64_t)ADDRESS_BURST_SECONDS * SECOND_US;
}

static bool is_spent(const address_book *book, const rate_bucket *bucket) {
    return bucket->full_at_us >= whole_burst_at_us(book);
}

// It may go into debt, so that no message is too large ever to be afforded. Returns the cost.
static int64_t spend(const address_book *book, rate_bucket *bucket, int64_t units) {
    int64_t now_us = book->now->steady_ms * 1000;
    int64_t from_us = bucket->full_at_us > now_us ? bucket->full_at_us : now_us;
    int64_t until_us = from_us + units * SECOND_US / book->units_per_second;
    int64_t latest_us = whole_burst_at_us(book) + (int64_t)DEBT_MS_MAX * 1000;
    bucket->full_at_us = until_us < latest_us ? until_us : latest_us;
    return bucket->full_at_us - from_us;
}

void address_charge(client_address *self, int64_t units) {
    if (self && units > 0)
        spend(self->book, &self->work, units);
}

void address_charge_waste(client_address *self, int64_t units) {
    if (self && units > 0)
        spend(self->book, &self->waste, units);
}

bool address_is_flooding(const client_address *self) {
    return self && is_spent(self->book, &self->waste);
}

bool addresses_begin_message(address_book *self, client_address *sender, size_t bytes) {
    address_message *message = &self->in_hand;
    *message = (address_message){0};
    if (!sender)
        return true;
    if (address_is_flooding(sender))
        return false;
    message->sender = sender;
    if (is_spent(self, &sender->work))
        message->refusal = "This address is sending too fast";
    message->charged = message->refusal ? &sender->waste : &sender->work;
    message->charged_us =
        spend(self, message->charged, 1 + (int64_t)(bytes / ADDRESS_UNIT_BYTES_IN));
    return true;
}

bool addresses_end_message(address_book *self) {
    bool is_exempt = self->in_hand.is_exempt;
    self->in_hand = (address_message){0};
    return is_exempt;
}

void addresses_exempt(address_book *self) {
    if (!self->in_hand.sender)
        return;
    self->in_hand.charged->full_at_us -= self->in_hand.charged_us;
    self->in_hand = (address_message){.is_exempt = true};
}

bool addresses_take_guest(address_book *self) {
    client_address *sender = self->in_hand.sender;
    return !sender || rate_take(&sender->guests, self->guests_per_second, self->guests_burst,
                                self->now->steady_ms);
}

static bool take_guess(const address_book *book, rate_bucket *guesses) {
    return rate_take(guesses, 1, ADDRESS_WRONG_GUESSES, book->now->steady_ms);
}

bool addresses_may_guess(const address_book *self) {
    const client_address *sender = self->in_hand.sender;
    return !sender || take_guess(self, &(rate_bucket){sender->guesses.full_at_us});
}

void addresses_count_wrong_guess(address_book *self) {
    if (self->in_hand.sender)
        take_guess(self, &self->in_hand.sender->guesses);
}
