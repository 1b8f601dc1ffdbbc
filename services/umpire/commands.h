// The subcommands of `umpire`. A new one is a file or folder, a line here and a row in commands.c.
#ifndef UMPIRE_COMMANDS_H
#define UMPIRE_COMMANDS_H

#include "umpire/command.h"

// Each returns the exit status. argv[0] is the last word of the subcommand's name.
int command_up(int argc, char **argv);
int command_dev(int argc, char **argv);
int command_clock(int argc, char **argv);
int command_scale(int argc, char **argv);
int command_new(int argc, char **argv);
int command_host(int argc, char **argv);
int command_call(int argc, char **argv);
int command_status(int argc, char **argv);
int command_load(int argc, char **argv);
int command_load_merge(int argc, char **argv);
int command_audit(int argc, char **argv);
int command_replay(int argc, char **argv);
int command_redis(int argc, char **argv);
int command_score_remove(int argc, char **argv);
int command_ban(int argc, char **argv);
int command_keygen(int argc, char **argv);
int command_rotate(int argc, char **argv);
int command_retire(int argc, char **argv);
int command_console_key(int argc, char **argv);
int command_server_key(int argc, char **argv);
int command_operator_key(int argc, char **argv);
int command_unban(int argc, char **argv);
int command_reset_code(int argc, char **argv);
int command_player_export(int argc, char **argv);
int command_player_erase(int argc, char **argv);
int command_erasures_list(int argc, char **argv);
int command_erasures_apply(int argc, char **argv);
int command_maintenance(int argc, char **argv);
int command_messages(int argc, char **argv);
int command_migrate(int argc, char **argv);
int command_backup(int argc, char **argv);
int command_restore(int argc, char **argv);
int command_content_check(int argc, char **argv);
int command_content_push(int argc, char **argv);
int command_content_list(int argc, char **argv);
int command_content_rollback(int argc, char **argv);
int command_content_prune(int argc, char **argv);
int command_content_seed(int argc, char **argv);

int commands_run(int argc, char **argv);
// Appends a whole file, or stdin if `path` is NULL. The problem does not name the file.
bool command_read_file(const char *path, size_t bytes_max, um_buffer *out,
                       um_problem *why) UM_MUST_USE;
// One line of JSON on stdout.
void command_print_json(const um_value *value);

// As "2026-12-25" and "18:30:00". Both are empty for a time that has no date.
typedef struct {
    char date[24], time[16];
} utc_text;

utc_text command_format_utc(int64_t time_ms);

#endif
