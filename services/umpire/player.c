// The commands about one player: export, erase, reset-code, score remove, ban and unban.
#include "auth/codes.h"
#include "auth/personal.h"
#include "auth/revocations.h"
#include "base/clock.h"
#include "codec/json.h"
#include "commands.h"
#include "redis_target.h"
#include "store/boards.h"
#include "umpire/options.h"

#include <inttypes.h>
#include <stdio.h>

#define RUN_AGAIN "%s. Run the command again to be sure of its effect"

typedef bool player_action(store *redis, player_id player, um_problem *why);

static bool export_player(store *redis, player_id player, um_problem *why) {
    um_writer out = {0};
    um_buffer json = {0};
    bool is_known = false;
    bool is_done = personal_export(redis, player, &out, NULL, &is_known, why) &&
                   (is_known || um_problem_set(why, "nothing is stored about %s",
                                               player_id_format(player).string)) &&
                   (json_print_encoded(&json, writer_finish(&out)) ||
                    um_problem_set(why, "one of the player's documents is too deep to print"));
    if (is_done)
        puts(um_buffer_string(&json));
    um_buffer_fini(&json);
    writer_fini(&out);
    return is_done;
}

static bool erase_player(store *redis, player_id player, um_problem *why) {
    store_require_durability(redis);
    player_uuid uuid = player_id_format(player);
    erasure_tally tally = {0};
    um_command_say("erasing %s, which takes %d s or more", uuid.string, PERSONAL_SETTLE_MS / 1000);
    bool is_begun = personal_erase(redis, player, &tally, why);
    if (is_begun)
        clock_sleep_ms(PERSONAL_SETTLE_MS);
    if (!is_begun || !personal_erase(redis, player, &tally, why))
        return um_problem_set(why, "%s. Run the command again with the uuid", why->text);
    if (tally.left_in[0])
        return um_problem_set(
            why,
            "the key %s mentions the player, and was left as it is because there is "
            "no rule for it. What has a rule was erased",
            tally.left_in);
    printf("erased %s: %" PRId64 " keys and entries\n", uuid.string, tally.erased);
    return true;
}

static bool print_reset_code(store *redis, player_id player, um_problem *why) {
    store_require_durability(redis);
    um_arena *memory = um_arena_new();
    code_text code;
    um_text user_id;
    bool is_done = code_issue_reset(redis, memory, player, &code, &user_id, why);
    if (is_done) {
        int hours = CODE_OPERATOR_LIFE_MS / (60 * 60 * 1000);
        if (user_id.size > 0)
            um_command_say("this code resets the password of '%.*s' once, within %d hours",
                           UM_PRINT(user_id), hours);
        else
            um_command_say("the account has no password. Sent with its uuid and a new userId "
                           "within %d hours, this code gives it one",
                           hours);
        puts(code.string);
    }
    um_arena_destroy(&memory);
    return is_done;
}

static int run(player_action *act, bool takes_user_id, const char *usage, const char *summary,
               int argc, char **argv) {
    redis_target target = REDIS_TARGET_DEFAULTS;
    const char *user_id = NULL;
    um_option_list operands = {0};
    const um_option options[] = {
        REDIS_TARGET_OPTIONS(&target),
        {takes_user_id ? "user-id" : NULL, "ID", "Name the player by a password account's id",
         .text = &user_id},
        {0},
    };
    um_options_parse_or_exit(&(um_command_line){usage, summary, options, &operands}, argc, argv);
    player_id player = {0};
    if (user_id ? operands.count > 0
                : operands.count != 1 || !player_id_parse(operands.values[0], &player)) {
        um_command_say("name one player by their uuid%s: %s",
                       takes_user_id ? ", or with --user-id" : "", usage);
        return UM_COMMAND_MISUSED;
    }
    um_problem why;
    store *redis = redis_target_open(&target, &why);
    bool is_done = redis &&
                   (!user_id || personal_find_account(redis, um_text_of(user_id), &player, &why)) &&
                   act(redis, player, &why);
    store_destroy(&redis);
    return is_done ? UM_COMMAND_SUCCEEDED : um_command_end(UM_COMMAND_FAILED, &why);
}

int command_player_export(int argc, char **argv) {
    return run(export_player, true, "umpire player export UUID [OPTIONS]",
               "Prints everything that is stored about a player, as JSON.", argc, argv);
}

int command_player_erase(int argc, char **argv) {
    return run(erase_player, true, "umpire player erase UUID [OPTIONS]",
               "Erases a player's progress, account, name and scores, and voids their tokens. It "
               "cannot be undone.",
               argc, argv);
}

int command_reset_code(int argc, char **argv) {
    return run(print_reset_code, true, "umpire reset-code UUID [OPTIONS]",
               "Prints a code with which a player can choose a new password.", argc, argv);
}

// --- `umpire score remove`.

// The line is then the only record of the row.
static void print_removed(void *context, const board_table *table, const board_row *row) {
    (void)context;
    printf("removed %.16g from %s\n", row->score, board_table_format(table).string);
}

static bool remove_rows(store *redis, um_text board, player_id player, um_problem *why) {
    store_require_durability(redis);
    board_removals removed = {.note = print_removed};
    if (!board_removal_run(redis, board, player, &removed, why))
        return um_problem_set(why, RUN_AGAIN, why->text);
    return removed.count > 0 || um_problem_set(why, "%s has no score on the board %.*s",
                                               player_id_format(player).string, UM_PRINT(board));
}

int command_score_remove(int argc, char **argv) {
    static const char usage[] = "umpire score remove BOARD UUID [OPTIONS]";
    redis_target target = REDIS_TARGET_DEFAULTS;
    um_option_list operands = {0};
    const um_option options[] = {REDIS_TARGET_OPTIONS(&target), {0}};
    um_options_parse_or_exit(
        &(um_command_line){usage, "Takes a player's scores off a leaderboard, in every period.",
                           options, &operands},
        argc, argv);
    player_id player;
    if (operands.count != 2 || !boards_is_name(operands.values[0]) ||
        !player_id_parse(operands.values[1], &player)) {
        um_command_say("name a board, and then a player by their uuid: %s", usage);
        return UM_COMMAND_MISUSED;
    }
    um_problem why;
    store *redis = redis_target_open(&target, &why);
    bool is_done = redis && remove_rows(redis, operands.values[0], player, &why);
    store_destroy(&redis);
    return is_done ? UM_COMMAND_SUCCEEDED : um_command_end(UM_COMMAND_FAILED, &why);
}

// --- `umpire ban` and `umpire unban`.

static void print_moved(void *context, const board_table *table, const board_row *row) {
    const bool *is_banned = context;
    printf("%s %.16g on %s\n", *is_banned ? "hid" : "restored", row->score,
           board_table_format(table).string);
}

static bool set_ban(store *redis, player_id player, bool is_banned, um_problem *why) {
    store_require_durability(redis);
    um_arena *memory = um_arena_new();
    bool has_changed = false;
    board_removals moved = {.note = print_moved, .context = &is_banned};
    bool is_done = bans_set(redis, memory, player, is_banned, &has_changed, &moved, why);
    um_arena_destroy(&memory);
    if (!is_done)
        return um_problem_set(why, RUN_AGAIN, why->text);
    player_uuid uuid = player_id_format(player);
    if (has_changed)
        printf("%s %s\n", is_banned ? "banned" : "unbanned", uuid.string);
    else
        printf("%s was %s banned\n", uuid.string, is_banned ? "already" : "not");
    return true;
}

static bool ban(store *redis, player_id player, um_problem *why) {
    return set_ban(redis, player, true, why);
}

static bool unban(store *redis, player_id player, um_problem *why) {
    return set_ban(redis, player, false, why);
}

int command_ban(int argc, char **argv) {
    return run(ban, false, "umpire ban UUID [OPTIONS]",
               "Refuses a guest's or an account's requests and sign-ins, and hides their scores.",
               argc, argv);
}

int command_unban(int argc, char **argv) {
    return run(unban, false, "umpire unban UUID [OPTIONS]",
               "Lifts a ban, and shows their scores again.", argc, argv);
}
