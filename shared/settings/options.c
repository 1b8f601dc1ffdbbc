#include "settings/options.h"

#include "base/log.h"
#include "settings/origins.h"
#include "umpire/base.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// --- Accounts

bool account_options_check(account_options *self, um_problem *why) {
    provider_list providers;
    provider_options_rejoin(&self->providers);
    return provider_options_sort(&self->providers, &providers, why);
}

// --- Metrics and logs

static bool apply(monitor_options *self, um_problem *why) {
    static const char *const words[] = {
        [LOG_NO_REQUESTS] = "none", [LOG_FAILED_REQUESTS] = "failed", [LOG_ALL_REQUESTS] = "all"};
    bool is_json = strcmp(self->log_format, "json") == 0;
    if (!is_json && strcmp(self->log_format, "text") != 0)
        return um_problem_set(why, "--log-format must be text or json, not '%s'", self->log_format);
    log_use_json(is_json);
    for (size_t i = 0; i < UM_COUNT_OF(words); i++) {
        self->logged = (logged_requests)i;
        if (strcmp(self->log_requests, words[i]) == 0)
            return true;
    }
    return um_problem_set(why, "--log-requests must be none, failed or all, not '%s'",
                          self->log_requests);
}

void monitor_options_apply_or_exit(monitor_options *self) {
    um_problem why;
    if (apply(self, &why))
        return;
    log_error("%s", why.text);
    exit(2);
}

// --- The public port

static bool check_folder(const char *folder, um_problem *why) {
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return um_problem_set(why, "--web %s: %s", folder, strerror(errno));
    close(fd);
    char real[PATH_MAX];
    return !realpath(folder, real) || strcmp(real, "/") != 0 ||
           um_problem_set(why, "--web %s would serve every file on this machine", folder);
}

static bool check_origin(um_text *text, um_problem *why) {
    // People copy an origin from the address bar, with its slash.
    text->size -= text->data[text->size - 1] == '/';
    if (um_text_equal(*text, um_text_of("*")) || um_text_equal(*text, um_text_of("null")))
        return true;
    web_origin origin;
    if (!origin_parse(*text, &origin))
        return um_problem_set(why,
                              "--allow-origin '%.*s' must be *, null, or like https://example.com "
                              "or https://*.example.com, in ASCII and with no path",
                              UM_PRINT(*text));
    return !origin.is_pattern || memchr(origin.host.data + 1, '.', origin.host.size - 1) ||
           origin_has_host(&origin, um_text_of("any.localhost")) ||
           um_problem_set(why, "--allow-origin '%.*s' would allow a whole top-level domain",
                          UM_PRINT(*text));
}

bool web_options_check(web_options *self, um_problem *why) {
    for (size_t i = 0; i < self->allowed_origins.count; i++) {
        if (!check_origin(&self->allowed_origins.values[i], why))
            return false;
    }
    self->proxies.count = self->trusted_proxies.count;
    for (size_t i = 0; i < self->proxies.count; i++) {
        um_text given = self->trusted_proxies.values[i];
        if (!network_parse(given, &self->proxies.ranges[i]))
            return um_problem_set(why,
                                  "--trusted-proxy '%.*s' must be like 10.0.0.7, 10.0.0.0/8 or ::1",
                                  UM_PRINT(given));
    }
    return !self->folder || check_folder(self->folder, why);
}

// --- The ZeroMQ ports

bool address_is_loopback(const char *host) {
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, host, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
}

bool url_host_is_loopback(const char *host) {
    return strcmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
           address_is_loopback(host);
}

static bool check_port(const char *role, const char *host, const char *keys, um_problem *why) {
    return keys || address_is_loopback(host) ||
           um_problem_set(
               why,
               "the ZeroMQ port for %ss would trust whoever reaches %s. Give it keys with "
               "--%s-keys (see 'umpire keygen'), or on a private network add "
               "--trust-network",
               role, host, role);
}

bool zmq_options_check(const zmq_options *self, um_problem *why) {
    return self->trusts_network ||
           (check_port("worker", zmq_options_worker_host(self), self->worker_keys, why) &&
            check_port("client", self->client_host, self->client_keys, why));
}
