// `umpire load`: how many trades a second a cluster takes, and how long each waits.
#include "../commands.h"
#include "../remote.h"
#include "base/options.h"
#include "closed_loop.h"
#include "proto/codes/core.h"

#include <stdio.h>

enum { DEFAULT_PLAYERS = 256, DEFAULT_SECONDS = 10, SECONDS_MAX = 3000 };

static int run_load(remote *cluster, load_plan *plan, bool as_json) {
    problem why;
    load_results results;
    if (!remote_open(cluster, &why) ||
        !remote_client_version(cluster, &plan->client_version, &why) ||
        !closed_loop_run(plan, &results, &why))
        return command_end(COMMAND_FAILED, &why);
    if (as_json)
        load_results_print_json(&results);
    else
        load_results_print(&results);
    fflush(stdout);
    if (load_tally_count(&results.retries, CODE_RATE_LIMITED) > 0)
        command_say("the rate limit held players back. To measure the cluster itself, start it "
                    "with --rate-limit 0");
    if (results.failures.total == 0)
        return COMMAND_SUCCEEDED;
    command_say("the first failure was: %s", results.first_failure.text);
    command_say("these trades need a cluster started with --content deploy/content/bench");
    return COMMAND_FAILED;
}

int command_load(int argc, char **argv) {
    remote cluster = REMOTE_DEFAULTS;
    load_plan plan = {.players = DEFAULT_PLAYERS, .connections = 1, .seconds = DEFAULT_SECONDS};
    bool as_json = false;
    const option options[] = {
        REMOTE_OPTIONS(&cluster),
        {"players", "N", "New guests, each with one request in flight", .integer = &plan.players,
         .min = 1, .max = LOAD_PLAYERS_MAX},
        {"connections", "N", "Sockets that the players share", .integer = &plan.connections,
         .min = 1, .max = LOAD_CONNECTIONS_MAX},
        // The bench pack's first wave comes after an hour.
        {"seconds", "N", "How long to trade", .integer = &plan.seconds, .min = 1,
         .max = SECONDS_MAX},
        {"json", NULL, "Print the report as JSON", .flag = &as_json},
        {0},
    };
    options_parse_or_exit(
        &(command_line){
            "umpire load [OPTIONS]",
            "Buys and sells towers as fast as the cluster answers, and reports rate and "
            "latency. Start the\ncluster with --content deploy/content/bench "
            "--rate-limit 0.",
            options, NULL},
        argc, argv);
    plan.host = cluster.host;
    plan.port = (int)cluster.port;
    if (plan.connections > plan.players)
        plan.connections = plan.players;
    int status = run_load(&cluster, &plan, as_json);
    remote_close(&cluster);
    return status;
}
