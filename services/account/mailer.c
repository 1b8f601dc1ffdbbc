#include "mailer.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/process.h"
#include "credentials.h"
#include "settings/options.h"
#include "store/url.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    LOCAL_PART_BYTES_MAX = 64,
    BASE64_LINE_BYTES = 57,
    // The work of sending would otherwise slow the reply, and so tell that the address is known.
    HOLD_MS = 100,
    HOLD_SPREAD_MS = 400,
};

typedef struct {
    char *to;
    um_buffer message;
    int64_t due_ms;
    int failures;
} letter;

struct mailer {
    mail_options options;
    const char *password; // from the environment
    bool needs_tls;
    pthread_t thread;
    _Atomic int64_t stop_by_ms; // 0 while it runs

    pthread_mutex_t lock; // for what follows
    pthread_cond_t changed;
    letter queue[MAIL_QUEUE_MAX]; // in no order
    size_t count;
    uint64_t dropped;
};

// --- Addresses

// Words of letters, digits and `others`, with single dots between them.
static bool is_dotted(um_text text, const char *others) {
    char last = '.';
    for (size_t i = 0; i < text.size; last = text.data[i++]) {
        unsigned char each = (unsigned char)text.data[i];
        if (each == '.' ? last == '.' : !isalnum(each) && !strchr(others, each))
            return false;
    }
    return last != '.';
}

bool mail_check_address(um_text address, um_problem *why) {
    for (size_t i = 0; i < address.size; i++) {
        unsigned char each = (unsigned char)address.data[i];
        if (!isascii(each))
            return um_problem_set(why, "must be ASCII, with the domain in its xn-- form");
        if (iscntrl(each))
            return um_problem_set(why, "may not hold a line break or other control character");
    }
    const char *at = address.size > 0 ? memchr(address.data, '@', address.size) : NULL;
    size_t local_size = at ? (size_t)(at - address.data) : 0;
    // With no % or !, which some servers take for a route to another mailbox.
    if (!at || !is_dotted((um_text){address.data, local_size}, "#$&'*+-/=?^_`{|}~") ||
        !is_dotted((um_text){at + 1, address.size - local_size - 1}, "-"))
        return um_problem_set(why, "must be one plain address, such as ann@example.com");
    return (local_size <= LOCAL_PART_BYTES_MAX && address.size <= MAIL_ADDRESS_BYTES_MAX) ||
           um_problem_set(why, "may have at most %d bytes, and %d before the @",
                          MAIL_ADDRESS_BYTES_MAX, LOCAL_PART_BYTES_MAX);
}

// --- Writing. Whatever is not a checked address or our own goes as base64.

static void append_base64(um_buffer *out, const char *data, size_t size) {
    size_t room = sodium_base64_ENCODED_LEN(size, sodium_base64_VARIANT_ORIGINAL);
    sodium_bin2base64(um_buffer_reserve(out, room), room, (const uint8_t *)data, size,
                      sodium_base64_VARIANT_ORIGINAL);
    out->size += room - 1;
}

static void compose(const mailer *self, um_text to, const char *subject, um_text body,
                    um_buffer *out) {
    char date[40], id[33];
    uint8_t random[sizeof id / 2];
    time_t now = time(NULL);
    UM_ENSURE(
        strftime(date, sizeof date, "%a, %d %b %Y %T +0000", gmtime_r(&now, &(struct tm){0})));
    randombytes_buf(random, sizeof random);
    um_buffer_append_string(out, "From: =?UTF-8?B?");
    append_base64(out, self->options.name, strnlen(self->options.name, MAIL_NAME_BYTES_MAX));
    um_buffer_printf(out,
                     "?=\r\n <%s>\r\nTo: %.*s\r\nSubject: %s\r\nDate: %s\r\nMessage-ID: <%s%s>\r\n"
                     "Auto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\n"
                     "Content-Type: text/plain; charset=UTF-8\r\n"
                     "Content-Transfer-Encoding: base64\r\n\r\n",
                     self->options.from, UM_PRINT(to), subject, date,
                     sodium_bin2hex(id, sizeof id, random, sizeof random),
                     strchr(self->options.from, '@'));
    for (size_t at = 0; at < body.size; at += BASE64_LINE_BYTES) {
        size_t left = body.size - at;
        append_base64(out, body.data + at, left < BASE64_LINE_BYTES ? left : BASE64_LINE_BYTES);
        um_buffer_append_string(out, "\r\n");
    }
}

static void letter_fini(letter *self) {
    sodium_memzero(self->message.data, self->message.size);
    um_buffer_fini(&self->message);
    free(self->to);
}

// --- Sending

static bool is_out_of_time(const mailer *self) {
    return self->stop_by_ms > 0 && clock_steady_ms() > self->stop_by_ms;
}

static int on_progress(void *self, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent) {
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return is_out_of_time(self);
}

// SMTP's 4xx means "later", and 5xx "never". With neither, all but a wrong setting may pass.
static bool is_passing(CURLcode result, long answer) {
    if (answer >= 400)
        return answer < 500;
    return result != CURLE_PEER_FAILED_VERIFICATION && result != CURLE_SSL_CACERT_BADFILE &&
           result != CURLE_USE_SSL_FAILED && result != CURLE_LOGIN_DENIED;
}

static bool deliver(mailer *self, CURL *curl, letter *mail, bool *may_pass, um_problem *why) {
    const mail_options *options = &self->options;
    // For each mail, so that a password can change under a running process.
    redis_password password = {""};
    if (options->password_file && !password_file_read(options->password_file, &password, why))
        return false;
    char detail[CURL_ERROR_SIZE] = "";
    FILE *message = fmemopen(mail->message.data, mail->message.size, "r");
    struct curl_slist *recipients = curl_slist_append(NULL, mail->to);
    UM_ENSURE(message && recipients);
    curl_easy_setopt(curl, CURLOPT_URL, options->url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_USE_SSL, (long)(self->needs_tls ? CURLUSESSL_ALL : 0));
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    if (options->ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, options->ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    if (options->user) {
        curl_easy_setopt(curl, CURLOPT_USERNAME, options->user);
        curl_easy_setopt(curl, CURLOPT_PASSWORD,
                         options->password_file ? password.string : self->password);
    }
    curl_easy_setopt(curl, CURLOPT_MAIL_FROM, options->from);
    curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients);
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_READDATA, message);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)MAIL_TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_SERVER_RESPONSE_TIMEOUT, (long)MAIL_TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, self);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    // A server that has stalled would not answer the QUIT of a kept connection at shutdown.
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
    CURLcode result = curl_easy_perform(curl);
    long answer = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &answer);
    curl_easy_reset(curl);
    curl_slist_free_all(recipients);
    (void)fclose(message);
    sodium_memzero(&password, sizeof password);
    *may_pass = is_passing(result, answer);
    if (result == CURLE_ABORTED_BY_CALLBACK)
        return um_problem_set(why, "the worker is stopping");
    const char *cause = detail[0] ? detail : curl_easy_strerror(result);
    return result == CURLE_OK ||
           (answer >= 400 ? um_problem_set(why, "%s (SMTP %ld)", cause, answer)
                          : um_problem_set(why, "%s", cause));
}

// Takes the letter. With the lock held.
static void enqueue(mailer *self, letter *mail) {
    if (self->count < MAIL_QUEUE_MAX) {
        self->queue[self->count++] = *mail;
        return;
    }
    if (log_is_due(&self->dropped))
        log_error("%d mails are waiting for %s, so another is dropped (%llu so far)",
                  MAIL_QUEUE_MAX, self->options.url, (unsigned long long)self->dropped);
    letter_fini(mail);
}

static letter *first_due(mailer *self) {
    letter *first = NULL;
    for (letter *each = self->queue; each < self->queue + self->count; each++) {
        if (!first || each->due_ms < first->due_ms)
            first = each;
    }
    return first;
}

// False once it is to stop. While it is stopping, every letter is due.
static bool take(mailer *self, letter *out) {
    pthread_mutex_lock(&self->lock);
    letter *next = first_due(self);
    for (; self->stop_by_ms == 0; next = first_due(self)) {
        if (!next) {
            pthread_cond_wait(&self->changed, &self->lock);
        } else if (clock_steady_ms() < next->due_ms) {
            struct timespec at = clock_timespec(next->due_ms);
            pthread_cond_clockwait(&self->changed, &self->lock, CLOCK_MONOTONIC, &at);
        } else {
            break;
        }
    }
    bool has_one = next && !is_out_of_time(self);
    if (has_one) {
        *out = *next;
        *next = self->queue[--self->count];
    }
    pthread_mutex_unlock(&self->lock);
    return has_one;
}

// Takes the letter. One that waits for its next try holds up no other.
static void send_or_defer(mailer *self, CURL *curl, letter *mail) {
    um_problem why;
    bool may_pass = false;
    if (deliver(self, curl, mail, &may_pass, &why)) {
        letter_fini(mail);
    } else if (!may_pass || ++mail->failures == MAIL_TRIES || self->stop_by_ms > 0) {
        log_error("cannot send a mail through %s: %s", self->options.url, why.text);
        letter_fini(mail);
    } else {
        int seconds = MAIL_RETRY_SECONDS << (2 * (mail->failures - 1));
        log_warning("cannot send a mail through %s: %s. Trying again in %d s", self->options.url,
                    why.text, seconds);
        mail->due_ms = clock_steady_ms() + (int64_t)seconds * 1000;
        pthread_mutex_lock(&self->lock);
        enqueue(self, mail);
        pthread_mutex_unlock(&self->lock);
    }
}

static void *send_until_stopped(void *context) {
    mailer *self = context;
    CURL *curl = curl_easy_init();
    UM_ENSURE(curl);
    for (letter mail; take(self, &mail);)
        send_or_defer(self, curl, &mail);
    curl_easy_cleanup(curl);
    return NULL;
}

void mailer_post(mailer *self, um_text to, const char *subject, um_text body) {
    letter mail = {.to = um_memory_copy(to.data, to.size),
                   .due_ms = clock_steady_ms() + HOLD_MS + randombytes_uniform(HOLD_SPREAD_MS)};
    compose(self, to, subject, body, &mail.message);
    pthread_mutex_lock(&self->lock);
    if (to.size > 0)
        enqueue(self, &mail);
    else
        letter_fini(&mail);
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

// --- Settings

// The problem does not quote the URL, which may hold a password by mistake.
static bool read_url(mailer *self, um_problem *why) {
    const char *url = self->options.url;
    CURLU *parsed = curl_url();
    char *host = NULL;
    bool is_sound = (strncmp(url, "smtp://", 7) == 0 || strncmp(url, "smtps://", 8) == 0) &&
                    !strchr(url, '@') && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
                    curl_url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK;
    self->needs_tls = !is_sound || !url_host_is_loopback(host) || self->options.ca_file;
    curl_free(host);
    curl_url_cleanup(parsed);
    return is_sound || um_problem_set(why, "--smtp-url must be smtp://HOST[:PORT] or "
                                           "smtps://HOST[:PORT], with no user or password");
}

static bool check_login(const mailer *self, um_problem *why) {
    const mail_options *options = &self->options;
    if ((options->password_file != NULL) + (self->password != NULL) != (options->user != NULL))
        return um_problem_set(
            why, "--smtp-user goes with one of --smtp-password-file and " SMTP_PASSWORD_VARIABLE);
    if (options->ca_file && access(options->ca_file, R_OK) != 0)
        return um_problem_set(why, "cannot read %s: %s", options->ca_file, strerror(errno));
    redis_password password;
    bool is_read =
        !options->password_file || password_file_read(options->password_file, &password, why);
    sodium_memzero(&password, sizeof password);
    return is_read;
}

static bool read_sender(mail_options *options, um_problem *why) {
    if (!options->from)
        return um_problem_set(why, "--smtp-url needs --mail-from");
    if (!mail_check_address(um_text_of(options->from), why))
        return um_problem_set(why, "--mail-from %s", why->text);
    if (!options->name) {
        options->name = strchr(options->from, '@') + 1;
        return true;
    }
    if (!credentials_check_text(um_text_of(options->name), why))
        return um_problem_set(why, "--mail-name %s", why->text);
    return strlen(options->name) <= MAIL_NAME_BYTES_MAX ||
           um_problem_set(why, "--mail-name may have at most %d bytes", MAIL_NAME_BYTES_MAX);
}

static const char *unless_empty(const char *text) {
    return text && *text ? text : NULL;
}

bool mailer_new(const mail_options *options, mailer **out, um_problem *why) {
    *out = NULL;
    mail_options given = {unless_empty(options->url),           unless_empty(options->user),
                          unless_empty(options->password_file), unless_empty(options->ca_file),
                          unless_empty(options->from),          unless_empty(options->name)};
    if (!given.url)
        return (!given.from && !given.user) ||
               um_problem_set(why, "--mail-from and --smtp-user need --smtp-url");
    mailer *self = um_memory_new(1, sizeof *self);
    self->options = given;
    self->password = unless_empty(getenv(SMTP_PASSWORD_VARIABLE));
    if (!read_url(self, why) || !check_login(self, why) || !read_sender(&self->options, why)) {
        free(self);
        return false;
    }
    UM_ENSURE(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    self->thread = thread_start(send_until_stopped, self);
    *out = self;
    return true;
}

void mailer_destroy(mailer **pointer) {
    mailer *self = *pointer;
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->stop_by_ms = clock_steady_ms() + MAIL_SHUTDOWN_MS;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    if (self->count > 0)
        log_error("%zu mails were not sent before the worker stopped", self->count);
    for (size_t i = 0; i < self->count; i++)
        letter_fini(&self->queue[i]);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    curl_global_cleanup();
    free(self);
    *pointer = NULL;
}

const char *mailer_name(const mailer *self) {
    return self->options.name;
}
