#include "support/outsider.h"

#ifdef __SANITIZE_ADDRESS__
#define SANITIZERS "-fsanitize=address,undefined"
#else
#define SANITIZERS ""
#endif

// Compilers and npm are slow on a busy machine.
enum { TOOLS_PATIENCE_MS = 4 * WAIT_PATIENCE_MS };

um_text outsider_run(cluster *c, const char *script) {
    const char *whole = cluster_text(
        c,
        "export PATH=\"$PWD/prefix/bin:%s/bin:$PATH\" CFLAGS='-Werror " SANITIZERS "'\n"
        "export npm_config_cache=\"$PWD/npm\" npm_config_offline=true npm_config_audit=false\n"
        "export npm_config_update_notifier=false CMAKE_GENERATOR=Ninja\n%s",
        BINARY_DIR, script);
    return cluster_must_run(c, TOOLS_PATIENCE_MS, WORDS("sh", "-ec", whole));
}

void outsider_needs(cluster *c, const char *program) {
    if (cluster_run(c, WAIT_PATIENCE_MS, WORDS("sh", "-c", "command -v \"$0\"", program))->status) {
        print_message("needs %s\n", program);
        skip();
    }
}

void outsider_await_service(cluster *c, size_t gateway, const char *service) {
    wait_until(um_is(um_get(um_at(cluster_workers(c, gateway, service), 0), "state"), "serving"));
}
