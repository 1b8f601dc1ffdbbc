// `umpire load`: its options, and what they must agree on.
#include "../commands.h"
#include "../redis_target.h"
#include "../remote.h"
#include "auth/keyring.h"
#include "crowd.h"
#include "script.h"
#include "umpire/codes.h"
#include "websocket.h"

enum {
    DEFAULT_PLAYERS = 256,
    DEFAULT_SECONDS = 10,
    DEFAULT_IN_FLIGHT = 1024,
    DEFAULT_BACKLOG = 100000,
    DEFAULT_PATIENCE_SECONDS = 60,
    // Unless told otherwise, players beyond these many share the connections to the public port.
    DEFAULT_WEB_CONNECTIONS_MAX = 10000,
    RATE_MAX = 10 * 1000 * 1000,
    BACKLOG_MAX = 10 * 1000 * 1000,
};

#define DEFAULT_CLIENT_VERSION "1.0.0"

typedef struct {
    remote cluster;
    redis_target redis; // where the operator key is read
    keyring keys;
    bool makes_real_players;
    int64_t public_port;
    const char *transport, *scenario_name, *script_path;
    um_buffer scenario_names;
    const um_value *handlers; // the gateway's list, or NULL
    load_script *script;
    load_plan plan;
    report_settings report;
} load_settings;

// A signal handler has no other way to be heard.
static volatile sig_atomic_t interruptions;

static void on_signal(int number) {
    (void)number;
    interruptions = interruptions ? 2 : 1;
}

static void catch_signals(void) {
    // A report that is being written must not be cut short.
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void read_options(load_settings *self, int argc, char **argv) {
    load_plan *plan = &self->plan;
    um_problem scenario_help = {"This build has none"};
    scenario_list all = scenarios_all();
    scenarios_describe(&self->scenario_names);
    if (all.count > 0)
        um_problem_describe(&scenario_help, "%s (default %s)",
                            um_buffer_string(&self->scenario_names), all.each[0]->name);
    const um_option options[] = {
        {"transport", "NAME", "zmq, ws or socketio", .text = &self->transport},
        REMOTE_OPTIONS(&self->cluster),
        {"port", "PORT", "Its public port, for ws and socketio", .integer = &self->public_port,
         .min = 1, .max = 65535},
        {"client-version", "VERSION", "By default the pack's latest on zmq, and otherwise 1.0.0",
         .text = &plan->client_version},
        {"operator-key", "KEY", "Makes the players test players; by default it is read from Redis",
         .text = &plan->operator_key, .yields_to = "real-players"},
        REDIS_TARGET_OPTIONS(&self->redis),
        {"real-players", NULL, "Play with no key, as guests who are stored and ranked",
         .flag = &self->makes_real_players, .yields_to = "operator-key"},
        {"scenario", "NAME", scenario_help.text, .text = &self->scenario_name,
         .yields_to = "script"},
        {"script", "FILE", "Play these JSON Lines instead; - is standard input",
         .text = &self->script_path, .yields_to = "scenario"},
        {"players", "N", "New guests, each with at most one request in flight",
         .integer = &plan->players, .min = 1, .max = LOAD_PLAYERS_MAX},
        {"connections", "N", "What they share (default 1 on zmq, and otherwise one each)",
         .integer = &plan->connections, .min = 1, .max = LOAD_WEB_LINES_MAX},
        {"in-flight", "N", "The most requests awaiting a reply", .integer = &plan->in_flight_max,
         .min = 1, .max = LOAD_PLAYERS_MAX},
        {"seconds", "N", "How long to run (default 10, unless --requests is given)",
         .integer = &plan->seconds, .min = 1, .max = REPORT_SECONDS_MAX},
        {"requests", "N", "Stop after this many", .integer = &plan->requests, .min = 1,
         .max = INT64_MAX},
        {"seed", "N", "Decides the players' choices", .integer = &plan->seed, .max = INT64_MAX},
        {"rate", "N", "Open loop: send N requests a second, whatever the replies do",
         .integer = &plan->rate, .min = 1, .max = RATE_MAX},
        {"start-rate", "N", "Ramp from this rate to --rate", .integer = &plan->start_rate,
         .max = RATE_MAX},
        {"ramp-seconds", "N", "How long the ramp takes (default the whole run)",
         .integer = &plan->ramp_seconds, .min = 1, .max = REPORT_SECONDS_MAX},
        {"backlog", "N", "The most overdue requests to keep; others fail",
         .integer = &plan->backlog_max, .min = 1, .max = BACKLOG_MAX},
        {"patience-seconds", "N", "How long to keep sending a request again",
         .integer = &plan->patience_seconds, .min = 1, .max = REPORT_SECONDS_MAX},
        {"verify", NULL, "Check that each player's state is what the replies add up to",
         .flag = &plan->verifies},
        {"resend", "PERCENT",
         "Send that share of answered changes again, and expect the same reply",
         .integer = &plan->resend_percent, .max = 100},
        REPORT_OPTIONS(&self->report),
        {0},
    };
    um_options_parse_or_exit(
        &(um_command_line){"umpire load [OPTIONS]",
                           "Streams simulated players' requests at a cluster, and reports rate, "
                           "latency and failures.",
                           options, NULL},
        argc, argv);
}

static bool settle_transport(load_settings *self, um_problem *why) {
    load_plan *plan = &self->plan;
    bool is_zeromq = strcmp(self->transport, "zmq") == 0;
    if (is_zeromq)
        plan->make_transport = load_zeromq_new;
    else if (strcmp(self->transport, "ws") == 0)
        plan->make_transport = load_websocket_new;
    else if (strcmp(self->transport, "socketio") == 0)
        plan->make_transport = load_socket_io_new;
    else
        return um_problem_set(why, "--transport must be zmq, ws or socketio, not '%s'",
                              self->transport);
    plan->host = self->cluster.host;
    plan->keys = self->cluster.keys;
    plan->port = is_zeromq ? self->cluster.port : self->public_port;
    plan->connections_have_guests = !is_zeromq;
    if (plan->connections == 0)
        plan->connections = is_zeromq ? 1 : DEFAULT_WEB_CONNECTIONS_MAX;
    if (plan->connections > plan->players)
        plan->connections = plan->players;
    return !is_zeromq || plan->connections <= LOAD_ZEROMQ_LINES_MAX ||
           um_problem_set(why, "--connections can be at most %d on zmq", LOAD_ZEROMQ_LINES_MAX);
}

static bool settle_timing(load_plan *plan, um_problem *why) {
    bool has_start_rate = plan->start_rate > 0;
    if (plan->rate == 0 && (has_start_rate || plan->ramp_seconds > 0))
        return um_problem_set(why, "a ramp needs --rate, which is where it ends");
    if (plan->seconds == 0 && plan->requests == 0)
        plan->seconds = DEFAULT_SECONDS;
    if (has_start_rate && plan->ramp_seconds == 0) {
        if (plan->seconds == 0)
            return um_problem_set(why, "--start-rate needs --ramp-seconds or --seconds");
        plan->ramp_seconds = plan->seconds;
    }
    return true;
}

static bool settle_scenario(load_settings *self, um_problem *why) {
    load_plan *plan = &self->plan;
    if (plan->operator_key && self->makes_real_players)
        return um_problem_set(why, "give --operator-key or --real-players, not both");
    if (self->script_path && self->scenario_name)
        return um_problem_set(why, "give --scenario or --script, not both");
    if (self->script_path) {
        self->script = script_read(self->script_path, why);
        plan->roles = (scenario_list){{self->script ? &self->script->role : NULL}, 1};
        plan->plays_script = true;
        self->scenario_name = "script";
        return self->script != NULL;
    }
    scenario_list all = scenarios_all();
    if (all.count == 0)
        return um_problem_set(why, "this build has no scenario: give --script");
    if (!self->scenario_name)
        self->scenario_name = all.each[0]->name;
    plan->roles = scenarios_named(self->scenario_name);
    return plan->roles.count > 0 ||
           um_problem_set(why, "--scenario must be %s, not '%s'",
                          um_buffer_string(&self->scenario_names), self->scenario_name);
}

// --- What the cluster has to tell

// A server that is not Umpire, such as a benchmark's baseline, has no such list.
static bool read_handlers(load_settings *self, um_problem *why) {
    um_buffer json = {0};
    self->cluster.memory = um_arena_new();
    bool is_reached =
        load_http_get(self->plan.host, (int)self->plan.port, "/api/handlers", &json, why);
    if (is_reached)
        self->handlers =
            um_get(um_json_parse(self->cluster.memory, um_buffer_text(&json), why), "handlers");
    um_buffer_fini(&json);
    return is_reached;
}

static bool read_status(load_settings *self, um_problem *why) {
    if (!remote_open(&self->cluster, why))
        return false;
    self->handlers = um_get(self->cluster.status, "handlers");
    um_text version;
    if (!self->plan.client_version) {
        if (!remote_client_version(&self->cluster, &version, why))
            return false;
        self->plan.client_version = um_arena_copy(self->cluster.memory, version).data;
    }
    client_destroy(&self->cluster.gateway);
    return true;
}

// Only ZeroMQ's port tells which versions the pack takes. Only a script needs the handlers' names.
static bool ask_cluster(load_settings *self, um_problem *why) {
    if (self->plan.make_transport == load_zeromq_new)
        return (self->plan.client_version && !self->script) || read_status(self, why);
    if (!self->plan.client_version)
        self->plan.client_version = DEFAULT_CLIENT_VERSION;
    return !self->script || read_handlers(self, why);
}

// The key in ./data is for a cluster on this machine, and so is not sent to another unasked.
static bool find_operator_key(load_settings *self, um_problem *why) {
    if (self->plan.operator_key || self->makes_real_players)
        return true;
    const char *host = self->cluster.host;
    if (!self->redis.data && (!strcmp(host, REMOTE_DEFAULTS.host) || !strcmp(host, "localhost")))
        self->redis.data = REDIS_TARGET_DEFAULTS.data;
    um_problem cause = {"the gateway is on another host"};
    um_arena *memory = um_arena_new();
    store *redis =
        self->redis.url || self->redis.data ? redis_target_open(&self->redis, &cause) : NULL;
    if (redis && keyring_load(redis, memory, &self->keys, &cause))
        self->plan.operator_key = self->keys.operator_keys.in_use;
    store_destroy(&redis);
    um_arena_destroy(&memory);
    if (self->plan.operator_key)
        return true;
    um_command_say("found no operator key: %s", cause.text);
    return um_problem_set(why,
                          "test players need that key: give --data, --redis or --operator-key. "
                          "Or give --real-players, who stay in Redis and on the leaderboards");
}

// --- The run

static int run(load_settings *self) {
    const load_plan *plan = &self->plan;
    um_problem why;
    if (!settle_transport(self, &why) || !settle_timing(&self->plan, &why) ||
        !settle_scenario(self, &why) || !report_settings_check(&self->report, &why))
        return um_command_end(UM_COMMAND_MISUSED, &why);
    if (!ask_cluster(self, &why))
        return um_command_end(UM_COMMAND_FAILED, &why);
    if (self->script && !script_bind(self->script, self->handlers, &why)) {
        um_command_say("%s: %s", self->script_path, why.text);
        return UM_COMMAND_MISUSED;
    }
    if (!find_operator_key(self, &why))
        return um_command_end(UM_COMMAND_FAILED, &why);
    catch_signals();
    report *results = report_new(&(report_setup){
        self->scenario_name, self->transport, plan->players, plan->connections, plan->seconds,
        plan->seed, plan->rate > plan->start_rate ? plan->rate : plan->start_rate, self->handlers});
    int status = load_drive(plan, results, &why) ? report_publish(results, &self->report)
                                                 : um_command_end(UM_COMMAND_FAILED, &why);
    if (report_count(results, REPORT_RETRIED, CODE_RATE_LIMITED) > 0)
        um_command_say("the rate limit held players back. To measure the cluster itself, use more "
                       "players, or start it with --rate-limit 0");
    report_destroy(&results);
    return status;
}

int command_load(int argc, char **argv) {
    load_settings settings = {
        .cluster = REMOTE_DEFAULTS,
        .public_port = DEFAULT_HTTP_PORT,
        .transport = "zmq",
        .plan = {.players = DEFAULT_PLAYERS,
                 .in_flight_max = DEFAULT_IN_FLIGHT,
                 .seed = 1,
                 .backlog_max = DEFAULT_BACKLOG,
                 .patience_seconds = DEFAULT_PATIENCE_SECONDS,
                 .interruptions = &interruptions},
    };
    read_options(&settings, argc, argv);
    int status = run(&settings);
    remote_close(&settings.cluster);
    script_destroy(&settings.script);
    um_buffer_fini(&settings.scenario_names);
    return status;
}
