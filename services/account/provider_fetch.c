#include "provider_fetch.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/process.h"
#include "settings/options.h"

#include <curl/curl.h>
#include <pthread.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

enum { MISSING_KEYS_MAX = 64, HTTP_OK = 200 };

typedef struct {
    uint8_t id_hash[crypto_generichash_BYTES_MIN];
    uint64_t settled_by; // the number of the first fetch to begin after it was met
} missing_key;

struct key_fetcher {
    const char *url;
    bool is_issuer, is_local;
    pthread_t thread;
    atomic_bool is_stopping;

    pthread_mutex_t lock; // for all below, and never held during a fetch
    pthread_cond_t wake;
    provider_keys keys;
    uint64_t begun, succeeded; // the numbers of the latest such fetches
    int64_t due_ms, stale_ms;
    missing_key missing[MISSING_KEYS_MAX]; // a ring
    size_t missing_count;
};

// --- One document

static bool check_url(const char *url, bool *is_local, um_problem *why) {
    CURLU *parts = curl_url();
    char *scheme = NULL, *host = NULL, *user = NULL;
    bool is_url = parts && curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
                  curl_url_get(parts, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK &&
                  curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK;
    *is_local = is_url && url_host_is_loopback(host);
    bool is_safe =
        is_url && (strcmp(scheme, "https") == 0 || (*is_local && strcmp(scheme, "http") == 0));
    bool has_user = is_url && curl_url_get(parts, CURLUPART_USER, &user, 0) == CURLUE_OK;
    curl_free(user);
    curl_free(scheme);
    curl_free(host);
    curl_url_cleanup(parts);
    if (has_user) // which the log would show
        return um_problem_set(why, "the URL may not hold a user or password");
    return is_safe || um_problem_set(why, "%s is not an https URL", url);
}

typedef struct {
    um_buffer body;
    int64_t cache_ms;
} document;

static size_t take_bytes(const char *bytes, size_t unit, size_t count, void *context) {
    um_buffer *body = context;
    if (body->size + unit * count > PROVIDER_FILE_BYTES_MAX)
        return 0;
    um_buffer_append(body, bytes, unit * count);
    return unit * count;
}

static int should_abort(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d) {
    (void)a, (void)b, (void)c, (void)d;
    return ((key_fetcher *)context)->is_stopping;
}

static int64_t cache_ms_of(CURL *curl) {
    struct curl_header *header;
    bool has_header = curl_easy_header(curl, "Cache-Control", 0, CURLH_HEADER, -1, &header) == 0;
    const char *age = has_header ? strcasestr(header->value, "max-age=") : NULL;
    int64_t seconds = age ? strtoll(age + strlen("max-age="), NULL, 10) : 0;
    return seconds > 0 ? MIN(seconds, FETCH_CACHE_MS_MAX / 1000) * 1000 : FETCH_IDLE_MS;
}

// Redirects are not followed, so the URL that was checked is the one that answers.
static bool download(key_fetcher *self, const char *url, document *out, um_problem *why) {
    bool is_local;
    if (!check_url(url, &is_local, why))
        return false;
    if (is_local && !self->is_local)
        return um_problem_set(why, "%s is on this machine, and the issuer is not", url);
    CURL *curl = curl_easy_init();
    UM_ENSURE(curl);
    char error[CURL_ERROR_SIZE] = "";
    out->body.size = 0;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "umpire/" UMPIRE_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)FETCH_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &out->body);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, should_abort);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, self);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (is_local)
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    CURLcode result = curl_easy_perform(curl);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    out->cache_ms = cache_ms_of(curl);
    curl_easy_cleanup(curl);
    if (result == CURLE_WRITE_ERROR)
        return um_problem_set(why, "%s is over %d bytes", url, PROVIDER_FILE_BYTES_MAX);
    if (result != CURLE_OK)
        return um_problem_set(why, "%s: %s", url, *error ? error : curl_easy_strerror(result));
    return status == HTTP_OK || um_problem_set(why, "%s answered with status %ld", url, status);
}

// --- One fetch

// The URL of the issuer's keys, or NULL.
static const char *discover(key_fetcher *self, um_arena *memory, document *page, um_problem *why) {
    um_text base = um_text_of(self->url);
    base.size -= base.data[base.size - 1] == '/';
    um_buffer url = {0};
    um_buffer_printf(&url, "%.*s/.well-known/openid-configuration", UM_PRINT(base));
    bool is_fetched = download(self, um_buffer_string(&url), page, why);
    um_buffer_fini(&url);
    if (!is_fetched)
        return NULL;
    const um_value *settings = um_json_parse(memory, um_buffer_text(&page->body), why);
    um_text issuer = um_string(um_get(settings, "issuer"));
    um_text keys_url = um_string(um_get(settings, "jwks_uri"));
    if (keys_url.size == 0)
        um_problem_describe(why, "its discovery document is not JSON with a jwks_uri");
    else if (!um_text_equal(issuer, um_text_of(self->url)))
        um_problem_describe(why, "its discovery document names the issuer '%.*s'",
                            UM_PRINT(issuer));
    else
        return um_arena_copy(memory, keys_url).data;
    return NULL;
}

static bool fetch(key_fetcher *self, provider_keys *keys, int64_t *cache_ms, um_problem *why) {
    um_arena *memory = um_arena_new();
    document page = {0};
    const char *url = self->is_issuer ? discover(self, memory, &page, why) : self->url;
    bool is_done = url && download(self, url, &page, why) &&
                   provider_keys_parse(um_buffer_string(&page.body), keys, why);
    *cache_ms = page.cache_ms;
    um_buffer_fini(&page.body);
    um_arena_destroy(&memory);
    return is_done;
}

// --- The thread

// Numbers the next fetch once it is due and allowed. False when it is time to stop.
static bool begin_fetch(key_fetcher *self, int64_t allowed_ms) {
    pthread_mutex_lock(&self->lock);
    while (!self->is_stopping && clock_steady_ms() < MAX(self->due_ms, allowed_ms)) {
        struct timespec at = clock_timespec(MAX(self->due_ms, allowed_ms));
        pthread_cond_clockwait(&self->wake, &self->lock, CLOCK_MONOTONIC, &at);
    }
    self->begun++;
    self->due_ms = self->stale_ms = INT64_MAX;
    pthread_mutex_unlock(&self->lock);
    return !self->is_stopping;
}

// Takes the keys. With none, the old ones stay, so that a provider's outage locks nobody out.
static void end_fetch(key_fetcher *self, const provider_keys *keys, int64_t cache_ms) {
    pthread_mutex_lock(&self->lock);
    if (keys) {
        provider_keys_fini(&self->keys);
        self->keys = *keys;
        self->succeeded = self->begun;
        self->stale_ms = clock_steady_ms() + cache_ms;
    }
    int64_t wait_ms = keys ? MAX(cache_ms, FETCH_IDLE_MS) : FETCH_RETRY_MS;
    self->due_ms = MIN(self->due_ms, clock_steady_ms() + wait_ms);
    pthread_mutex_unlock(&self->lock);
}

static void *keep_fetching(void *context) {
    key_fetcher *self = context;
    bool has_reported_success = false;
    for (int64_t allowed_ms = INT64_MIN; begin_fetch(self, allowed_ms);) {
        allowed_ms =
            MAX(allowed_ms, clock_steady_ms() - (int64_t)(FETCH_BURST - 1) * FETCH_INTERVAL_MS) +
            FETCH_INTERVAL_MS;
        provider_keys keys;
        int64_t cache_ms;
        um_problem why;
        bool is_fetched = fetch(self, &keys, &cache_ms, &why);
        end_fetch(self, is_fetched ? &keys : NULL, cache_ms);
        if (is_fetched && !has_reported_success)
            log_info("fetched the keys of %s: %zu", self->url, keys.count);
        if (!is_fetched && !self->is_stopping)
            log_warning("cannot fetch the keys of %s: %s. %s", self->url, why.text,
                        self->succeeded ? "Keeping those fetched before"
                                        : "Its users cannot sign in yet");
        has_reported_success = is_fetched;
    }
    return NULL;
}

key_fetcher *key_fetcher_new(const char *url, bool is_issuer, um_problem *why) {
    bool is_local;
    if (!check_url(url, &is_local, why))
        return NULL;
    UM_ENSURE(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
    key_fetcher *self = um_memory_new(1, sizeof *self);
    self->url = url;
    self->is_issuer = is_issuer;
    self->is_local = is_local;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->wake, NULL);
    self->thread = thread_start(keep_fetching, self);
    return self;
}

void key_fetcher_destroy(key_fetcher **pointer) {
    key_fetcher *self = *pointer;
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->is_stopping = true;
    pthread_cond_signal(&self->wake);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    pthread_cond_destroy(&self->wake);
    pthread_mutex_destroy(&self->lock);
    provider_keys_fini(&self->keys);
    curl_global_cleanup();
    free(self);
    *pointer = NULL;
}

// --- The serving thread's side

// The number of the fetch whose success shows that the provider has no such key.
static uint64_t note_missing(key_fetcher *self, um_text id) {
    missing_key key = {.settled_by = self->begun + 1};
    crypto_generichash(key.id_hash, sizeof key.id_hash, (const uint8_t *)id.data, id.size, NULL, 0);
    for (size_t i = 0; i < MIN(self->missing_count, MISSING_KEYS_MAX); i++) {
        if (memcmp(self->missing[i].id_hash, key.id_hash, sizeof key.id_hash) == 0)
            return self->missing[i].settled_by;
    }
    self->missing[self->missing_count++ % MISSING_KEYS_MAX] = key;
    return key.settled_by;
}

signature_verdict key_fetcher_verify(key_fetcher *self, const token_signature *signature) {
    pthread_mutex_lock(&self->lock);
    signature_verdict verdict = provider_keys_verify(&self->keys, signature);
    bool should_fetch = clock_steady_ms() >= self->stale_ms;
    if (verdict == SIGNATURE_KEY_UNKNOWN) {
        uint64_t settled_by = note_missing(self, signature->key_id);
        // Even a settled one asks again, since a cache on the way may have been behind.
        should_fetch |= self->begun != settled_by || self->due_ms != INT64_MAX;
        if (self->succeeded >= settled_by)
            verdict = SIGNATURE_BAD;
    }
    if (should_fetch) {
        self->due_ms = 0;
        pthread_cond_signal(&self->wake);
    }
    pthread_mutex_unlock(&self->lock);
    return verdict;
}
