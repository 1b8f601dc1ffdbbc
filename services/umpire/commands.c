// The table of subcommands, which drives both dispatch and the help.
#include "commands.h"

#include "codec/json.h"
#include "umpire/game.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024 };

static const um_command subcommands[] = {
    {"up", "Run a whole cluster on this machine", command_up},
    {"dev", "Run a game while you write it, reloading what you save", command_dev},
    {"clock", "Move the clock of 'umpire dev' forward", command_clock},
    {"scale", "Change how many of a worker a running cluster has", command_scale},
    {"new", "Make a folder with a game of your own", command_new},
    {"host", "Run a worker whose handlers are in another language", command_host},
    {"call", "Send one request and print the reply", command_call},
    {"status", "Show a cluster's processes, queues and handlers", command_status},
    {"load merge", "Make one report from those of several load clients", command_load_merge},
    {"load", "Stream requests at a cluster, and report rate and latency", command_load},
    {"audit", "Check the stored players, journals and leaderboards", command_audit},
    {"replay", "Recompute a ranked run, and say whether its score agrees", command_replay},
    {"redis", "Run redis-server, after mending the end of its log", command_redis},
    {"ban", "Shut a player out", command_ban},
    {"unban", "Let a banned player back in", command_unban},
    {"reset-code", "Issue a code that resets a player's password", command_reset_code},
    {"score remove", "Take a player's scores off a leaderboard", command_score_remove},
    {"player export", "Print all that is stored about a player", command_player_export},
    {"player erase", "Erase a player for good", command_player_erase},
    {"erasures list", "Print a digest of each player erased in the last year",
     command_erasures_list},
    {"erasures apply", "Erase the players on such a list, after a restore", command_erasures_apply},
    {"maintenance", "Switch handlers off or on at every gateway", command_maintenance},
    {"messages", "List parked messages and timers, and retry or return them", command_messages},
    {"migrate", "Run a handler once for each player", command_migrate},
    {"backup", "Copy a running cluster's data to a file", command_backup},
    {"restore", "Write a backup into an empty cluster", command_restore},
    {"keygen", "Make the keys of the ZeroMQ ports, or a Redis password", command_keygen},
    {"rotate", "Put a new secret to use in a running cluster", command_rotate},
    {"retire", "Stop accepting the secret that was rotated out", command_retire},
    {"console-key", "Print the key that opens the console", command_console_key},
    {"server-key", "Print the key with which your own server calls handlers", command_server_key},
    {"operator-key", "Print the key that marks a load test's players", command_operator_key},
    {"content check", "Print what a pack means, or why it is refused", command_content_check},
    {"content push", "Make a pack a running cluster's current one", command_content_push},
    {"content list", "List the stored packs", command_content_list},
    {"content rollback", "Go back to an earlier pack", command_content_rollback},
    {"content prune", "Drop the old packs that nothing needs", command_content_prune},
    {"content seed", "Give Redis the pack that a cluster starts with", command_content_seed},
};

bool command_read_file(const char *path, size_t bytes_max, um_buffer *out, um_problem *why) {
    FILE *file = path ? fopen(path, "re") : stdin;
    if (!file)
        return um_problem_set(why, "%s", strerror(errno));
    while (out->size <= bytes_max && !feof(file) && !ferror(file)) {
        char *room = um_buffer_reserve(out, READ_BYTES);
        out->size += fread(room, 1, READ_BYTES, file);
    }
    bool is_read = !ferror(file) || um_problem_set(why, "%s", strerror(errno));
    if (path)
        fclose(file);
    return is_read &&
           (out->size <= bytes_max || um_problem_set(why, "it is over %zu MiB", bytes_max >> 20));
}

void command_print_json(const um_value *value) {
    um_buffer json = {0};
    um_json_print(&json, value);
    puts(um_buffer_string(&json));
    um_buffer_fini(&json);
}

utc_text command_format_utc(int64_t time_ms) {
    utc_text out = {"", ""};
    struct tm parts;
    if (gmtime_r(&(time_t){time_ms / 1000}, &parts)) {
        (void)strftime(out.date, sizeof out.date, "%Y-%m-%d", &parts);
        (void)strftime(out.time, sizeof out.time, "%T", &parts);
    }
    return out;
}

// The platform's and then the games', and NULL after the last.
static const um_command *command_at(size_t index) {
    if (index < UM_COUNT_OF(subcommands))
        return &subcommands[index];
    index -= UM_COUNT_OF(subcommands);
    for (const um_game *const *game = um_games; *game; game++) {
        for (const um_command *each = (*game)->commands; each && each->name; each++) {
            if (index-- == 0)
                return each;
        }
    }
    return NULL;
}

static int print_usage(FILE *stream, int status) {
    fprintf(stream, "Usage: umpire COMMAND [OPTIONS]\n\nCommands:\n");
    for (size_t i = 0; command_at(i); i++)
        fprintf(stream, "  %-16s  %s\n", command_at(i)->name, command_at(i)->summary);
    fprintf(stream, "\n'umpire COMMAND --help' lists a command's options.\n");
    return status;
}

// How many arguments spell the name, or 0 if they do not.
static int count_words(const char *name, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        size_t size = strcspn(name, " ");
        if (!um_text_equal((um_text){name, size}, um_text_of(argv[i])))
            return 0;
        if (name[size] == '\0')
            return i;
        name += size + 1;
    }
    return 0;
}

// False if no name of several words starts with this one.
static bool say_what_may_follow(const char *word) {
    um_buffer rest = {0};
    size_t size = strlen(word);
    for (size_t i = 0; command_at(i); i++) {
        const char *name = command_at(i)->name;
        if (strncmp(name, word, size) == 0 && name[size] == ' ')
            um_buffer_printf(&rest, "%s%s", rest.size ? ", " : "", name + size + 1);
    }
    bool has_any = rest.size > 0;
    if (has_any)
        um_command_say("'%s' must be followed by one of: %s", word, um_buffer_string(&rest));
    um_buffer_fini(&rest);
    return has_any;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2)
        return print_usage(stderr, UM_COMMAND_MISUSED);
    for (size_t i = 0; command_at(i); i++) {
        int words = count_words(command_at(i)->name, argc, argv);
        if (words > 0)
            return command_at(i)->run(argc - words, argv + words);
    }
    const char *last = argv[argc - 1];
    if (strcmp(argv[1], "help") == 0 || strcmp(last, "--help") == 0 || strcmp(last, "-h") == 0)
        return print_usage(stdout, UM_COMMAND_SUCCEEDED);
    if (strcmp(argv[1], "--version") == 0 || strcmp(last, "--version") == 0) {
        puts("umpire " UMPIRE_VERSION);
        return UM_COMMAND_SUCCEEDED;
    }
    if (say_what_may_follow(argv[1]))
        return UM_COMMAND_MISUSED;
    um_command_say("'%s' is not a command", argv[1]);
    return print_usage(stderr, UM_COMMAND_MISUSED);
}

// Such a reader, as `head` does, may leave early.
static bool is_output_piped(void) {
    struct stat about;
    return fstat(STDOUT_FILENO, &about) == 0 &&
           (S_ISFIFO(about.st_mode) || S_ISSOCK(about.st_mode));
}

int commands_run(int argc, char **argv) {
    int status = dispatch(argc, argv);
    // A write that failed earlier has left nothing to flush, and its errno is gone.
    const char *cause = fflush(stdout) != 0 ? strerror(errno) : "a write failed";
    if (!ferror(stdout) || is_output_piped())
        return status;
    um_command_say("cannot write the output: %s", cause);
    return status == UM_COMMAND_SUCCEEDED ? UM_COMMAND_FAILED : status;
}
