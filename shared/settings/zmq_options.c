#include "settings/zmq_options.h"

#include <arpa/inet.h>

static bool is_loopback(const char *host) {
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, host, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
}

static bool check_port(const char *role, const char *host, const char *keys, problem *why) {
    return keys || is_loopback(host) ||
           problem_set(why,
                       "the ZeroMQ port for %ss would trust whoever reaches %s. Give it keys with "
                       "--%s-keys (see 'umpire keygen'), or on a private network add "
                       "--trust-network",
                       role, host, role);
}

bool zmq_options_check(const zmq_options *self, problem *why) {
    return self->trusts_network ||
           (check_port("worker", zmq_options_worker_host(self), self->worker_keys, why) &&
            check_port("client", self->client_host, self->client_keys, why));
}
