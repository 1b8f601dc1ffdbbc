#include "throttle.h"

#include "store/keys.h"
#include "store/oom.h"
#include "umpire/codes.h"
#include "worker/call.h"

#include <arpa/inet.h>

#define KNOWN_ADDRESS_MS (INT64_C(30) * ACCOUNT_DAY_SECONDS * 1000)

enum { THROTTLE_KEYS = 7, COUNT_ARGUMENTS = 3, IPV6_NETWORK_BYTES = 8 };

static const char throttle_script[] = {
#include "throttle.lua.inc"
};

// One subscriber has a whole IPv6 /64 to pick addresses from. Empty on the ZeroMQ port.
static um_text network_of(const account_request *request) {
    um_text address = request_print(request, "%.*s", UM_PRINT(um_address(request->call)));
    struct in6_addr *parsed = um_alloc(request->call, 1, sizeof *parsed);
    if (inet_pton(AF_INET6, address.data, parsed) != 1 || IN6_IS_ADDR_V4MAPPED(parsed))
        return address;
    return (um_text){(const char *)parsed, IPV6_NETWORK_BYTES};
}

static um_text throttle_key(const account_request *request, const char *kind, um_text login,
                            um_text network) {
    return request_print(request, KEY_THROTTLE "%s:%s", kind,
                         request_digest(request, "throttle", login, network).data);
}

// A full Redis must not refuse the request.
static bool redis_has_memory(const account_request *request) {
    const call_host *host = call_host_of(request->call);
    um_text keys[] = {um_text_of(KEY_THROTTLE)};
    return store_eval_texts(host->redis, host->memory, oom_check_script, 1, keys, 1);
}

// `wait` is a script's reply, in ms.
static bool is_allowed(const account_request *request, const um_value *wait) {
    long long wait_ms = um_int(wait, 0);
    return wait && (wait_ms == 0 || request_refuse(request, CODE_RATE_LIMITED,
                                                   "Too many attempts. Try again in %lld s",
                                                   (wait_ms + 999) / 1000));
}

static bool consult(const account_request *request, const char *action, um_text login) {
    if (!request->is_throttled)
        return true;
    um_text network = network_of(request), none = um_text_of("");
    const um_text arguments[] = {
        throttle_key(request, "pair", login, network),
        throttle_key(request, "account", login, none),
        throttle_key(request, "address", none, network),
        throttle_key(request, "known", login, network),
        throttle_key(request, "registrations", none, network),
        throttle_key(request, "pair-successes", login, network),
        throttle_key(request, "address-successes", none, network),
        um_text_of(action),
        request->run,
        request_number(request, network.size > 0),
        request_number(request, THROTTLE_WINDOW_MS),
        request_number(request, KNOWN_ADDRESS_MS),
        request_number(request, THROTTLE_PAIR_FAILURES),
        request_number(request, THROTTLE_ACCOUNT_FAILURES),
        request_number(request, THROTTLE_ADDRESS_FAILURES),
        request_number(request, THROTTLE_ADDRESS_REGISTRATIONS),
        request_number(request, strcmp(action, "right") == 0 && redis_has_memory(request)),
        request_number(request, THROTTLE_PAIR_SUCCESSES),
        request_number(request, THROTTLE_ADDRESS_SUCCESSES),
    };
    return is_allowed(request, um_redis_script(request->call, throttle_script, THROTTLE_KEYS,
                                               arguments, UM_COUNT_OF(arguments)));
}

bool throttle_allow_guess(const account_request *request, um_text login) {
    return consult(request, "guess", login);
}

bool throttle_note_guess(const account_request *request, um_text login, bool was_right) {
    return consult(request, was_right ? "right" : "wrong", login);
}

bool throttle_allow_registration(const account_request *request) {
    return consult(request, "register", um_text_of(""));
}

bool throttle_allow(const account_request *request, const throttle_count *counts, size_t count) {
    static const char script[] = {
#include "email_throttle.lua.inc"
    };
    if (!request->is_throttled)
        return true;
    um_text network = network_of(request), none = um_text_of("");
    um_text arguments[THROTTLE_COUNTS_MAX * (COUNT_ARGUMENTS + 1) + 1];
    um_text rest[THROTTLE_COUNTS_MAX * COUNT_ARGUMENTS];
    size_t key_count = 0, rest_count = 0;
    for (const throttle_count *each = counts; each < counts + count; each++) {
        if (each->is_per_address && network.size == 0)
            continue;
        arguments[key_count++] =
            throttle_key(request, each->kind, each->subject, each->is_per_address ? network : none);
        rest[rest_count++] = request_number(request, each->limit);
        rest[rest_count++] = request_number(request, each->window_ms);
        rest[rest_count++] = request_number(request, each->spares_first);
    }
    arguments[key_count] = request->run;
    memcpy(arguments + key_count + 1, rest, rest_count * sizeof *rest);
    return is_allowed(request, um_redis_script(request->call, script, key_count, arguments,
                                               key_count + 1 + rest_count));
}
