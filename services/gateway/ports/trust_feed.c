#include "trust_feed.h"

#include "base/log.h"
#include "base/ticker.h"

#include <stdlib.h>

enum { REFRESH_MS = 1000, RECONNECT_MS = 100 };

struct trust_feed {
    gateway *core;
    uv_async_t news;
    ticker *thread;

    // The thread's own.
    store *redis;
    arena *memory;
    problem last_problem;

    uv_mutex_t lock;
    keyring keys;
};

static void on_news(uv_async_t *news) {
    trust_feed *self = CONTAINER_OF(news, trust_feed, news);
    uv_mutex_lock(&self->lock);
    self->core->keys = self->keys;
    uv_mutex_unlock(&self->lock);
}

static bool refresh_keys(trust_feed *self, problem *why) {
    keyring keys;
    if (!keyring_load(self->redis, self->memory, &keys, why))
        return false;
    if (memcmp(keys.keys, self->keys.keys, sizeof keys.keys) != 0) {
        uv_mutex_lock(&self->lock);
        self->keys = keys;
        uv_mutex_unlock(&self->lock);
        uv_async_send(&self->news);
    }
    return true;
}

static int64_t refresh(void *feed) {
    trust_feed *self = feed;
    problem why = {""};
    bool is_fresh = refresh_keys(self, &why);
    arena_clear(self->memory);
    if (!is_fresh && strcmp(why.text, self->last_problem.text) != 0)
        log_warning("waiting: %s", why.text);
    self->last_problem = why;
    return is_fresh ? REFRESH_MS : RECONNECT_MS;
}

trust_feed *trust_feed_new(uv_loop_t *loop, gateway *core, const char *redis_url, problem *why) {
    store *redis = store_new(redis_url, why);
    if (!redis)
        return NULL;
    trust_feed *self = memory_new(1, sizeof *self);
    self->core = core;
    self->redis = redis;
    self->memory = arena_new();
    ENSURE(uv_mutex_init(&self->lock) == 0 && uv_async_init(loop, &self->news, on_news) == 0);
    self->thread = ticker_start(refresh, self);
    return self;
}

static void on_closed(uv_handle_t *news) {
    free(CONTAINER_OF(news, trust_feed, news));
}

void trust_feed_destroy(trust_feed **self) {
    trust_feed *feed = *self;
    if (!feed)
        return;
    ticker_stop(&feed->thread);
    store_destroy(&feed->redis);
    arena_destroy(&feed->memory);
    uv_mutex_destroy(&feed->lock);
    uv_close((uv_handle_t *)&feed->news, on_closed);
    *self = NULL;
}
