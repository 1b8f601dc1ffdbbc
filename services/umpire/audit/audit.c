// `umpire audit`: walks over our keys in Redis, and checks what must always be true of them.
#include "audit.h"

#include "../commands.h"
#include "../redis_target.h"
#include "codec/decode.h"
#include "codec/json.h"
#include "store/boards.h"
#include "store/keys.h"
#include "store/packs.h"
#include "store/scan.h"
#include "umpire/game.h"
#include "umpire/options.h"
#include "worker/pack.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { QUOTE_BYTES_MAX = 120 };

// A scan may meet a key twice.
static bool is_listed(const findings *self, const finding *found) {
    for (size_t i = 0; i < self->listed_count; i++) {
        if (strcmp(self->listed[i].player.string, found->player.string) == 0 &&
            strcmp(self->listed[i].detail, found->detail) == 0)
            return true;
    }
    return false;
}

void findings_add(findings *self, const player_id *player, const char *kind, const char *format,
                  ...) {
    um_problem detail;
    va_list arguments;
    va_start(arguments, format);
    um_problem_vdescribe(&detail, format, arguments);
    va_end(arguments);
    finding found = {kind, player ? player_id_format(*player) : (player_uuid){""}, detail.text,
                     player && player_id_kind(*player) != ID_OF_PLAYER};
    if (is_listed(self, &found))
        return;
    self->faults++;
    if (self->listed_count < FINDINGS_LISTED_MAX) {
        found.detail = um_arena_copy(self->memory, um_text_of(detail.text)).data;
        self->listed[self->listed_count++] = found;
    }
}

static goods_total *total_of(findings *self, um_text account) {
    table_link *link = table_find(&self->totals, account.data, account.size);
    if (link)
        return UM_CONTAINER_OF(link, goods_total, link);
    goods_total *made = um_arena_alloc(self->memory, 1, sizeof *made);
    table_insert(&self->totals, &made->link, um_arena_copy(self->memory, account).data,
                 account.size);
    um_buffer_append(&self->total_list, &made, sizeof(goods_total *));
    return made;
}

// A total stops at the largest number.
void findings_count_goods(findings *self, goods_place place, const wallet *goods) {
    for (wallet_pocket pocket = 0; pocket < WALLET_POCKETS; pocket++) {
        for (size_t i = 0; i < goods->count[pocket]; i++) {
            const wallet_holding *each = &goods->held[pocket][i];
            wallet_account account = wallet_account_of(pocket, each->name);
            int64_t *sum = &total_of(self, um_text_of(account.string))->amounts[place];
            if (__builtin_add_overflow(*sum, each->amount, sum))
                *sum = INT64_MAX;
        }
    }
}

static size_t total_count(const findings *self) {
    return self->total_list.size / sizeof(goods_total *);
}

static const goods_total *total_at(const findings *self, size_t index) {
    return ((goods_total *const *)(const void *)self->total_list.data)[index];
}

static int compare_totals(const void *first, const void *second) {
    const goods_total *const *a = first, *const *b = second;
    return strcmp((*a)->link.key.data, (*b)->link.key.data);
}

// Takes the buffer.
static um_problem shorten(um_buffer *json) {
    um_problem quote;
    um_problem_describe(&quote, "%.*s%s", QUOTE_BYTES_MAX, um_buffer_string(json),
                        json->size > QUOTE_BYTES_MAX ? "..." : "");
    um_buffer_fini(json);
    return quote;
}

um_problem findings_quote_text(um_text text) {
    um_buffer json = {0};
    um_json_print_string(&json, text);
    return shorten(&json);
}

um_problem findings_quote(const um_value *value) {
    if (um_type_of(value) == UM_BYTES)
        return findings_quote_text(um_string(value));
    um_buffer json = {0};
    um_json_print(&json, value);
    return shorten(&json);
}

static void findings_print(const findings *self) {
    for (size_t i = 0; i < self->listed_count; i++) {
        const finding *each = &self->listed[i];
        if (each->player.string[0])
            printf("%s %s: ", each->is_shared ? "shared record" : "player", each->player.string);
        printf("%s: %s\n", each->kind, each->detail);
    }
    if (self->faults > (int64_t)self->listed_count)
        printf("and %" PRId64 " more\n", self->faults - (int64_t)self->listed_count);
    printf("%s: players %" PRId64 ", receipts %" PRId64 ", board rows %" PRId64 ", faults %" PRId64
           "\n",
           self->faults ? "not clean" : "clean", self->players, self->receipts, self->board_rows,
           self->faults);
    for (size_t i = 0; i < total_count(self); i++) {
        const goods_total *each = total_at(self, i);
        printf("%s: players hold %" PRId64 ", shared records %" PRId64 ", messages %" PRId64 "\n",
               each->link.key.data, each->amounts[GOODS_OF_PLAYERS], each->amounts[GOODS_OF_SHARED],
               each->amounts[GOODS_IN_MESSAGES]);
    }
    if (self->were_goods_moving)
        printf("goods were moving, so their conservation was not checked\n");
    if (self->shared_records + self->messages > 0)
        printf("shared records %" PRId64 ", undelivered messages %" PRId64 "\n",
               self->shared_records, self->messages);
}

static void findings_print_json(const findings *self) {
    um_writer out = {0};
    um_open_map(&out, NULL);
    um_put_bool(&out, "clean", self->faults == 0);
    um_put_int(&out, "players", self->players);
    um_put_int(&out, "sharedRecords", self->shared_records);
    um_put_int(&out, "receipts", self->receipts);
    um_put_int(&out, "boardRows", self->board_rows);
    um_put_int(&out, "messages", self->messages);
    um_put_bool(&out, "goodsWereMoving", self->were_goods_moving);
    um_open_map(&out, "goods");
    for (size_t i = 0; i < total_count(self); i++) {
        const goods_total *each = total_at(self, i);
        um_open_map(&out, each->link.key.data);
        um_put_int(&out, "players", each->amounts[GOODS_OF_PLAYERS]);
        um_put_int(&out, "sharedRecords", each->amounts[GOODS_OF_SHARED]);
        um_put_int(&out, "messages", each->amounts[GOODS_IN_MESSAGES]);
        um_close(&out);
    }
    um_close(&out);
    um_put_int(&out, "faultCount", self->faults);
    um_open_array(&out, "faults");
    for (size_t i = 0; i < self->listed_count; i++) {
        const finding *each = &self->listed[i];
        um_open_map(&out, NULL);
        if (each->player.string[0])
            um_put_string(&out, each->is_shared ? "sharedRecord" : "player", each->player.string);
        um_put_string(&out, "fault", each->kind);
        um_put_string(&out, "detail", each->detail);
        um_close(&out);
    }
    command_print_json(decode_own(self->memory, writer_finish(&out)));
    writer_fini(&out);
}

// --- The walk

bool auditor_run(auditor *self, um_arena *memory, store_request *requests, size_t count) {
    bool is_read = count == 0 || store_pipeline(self->redis, memory, requests, count);
    for (size_t i = 0; i < count; i++)
        store_arguments_fini(&requests[i].arguments);
    return is_read;
}

static size_t collect_owners(const um_value *keys, player_key_kind kind, player_id *owners) {
    size_t count = 0;
    for (size_t i = 0; i < um_count(keys); i++)
        count += key_parse_player(um_string(um_at(keys, i)), kind, &owners[count]) &&
                 player_id_kind(owners[count]) != ID_OF_BOOK;
    return count;
}

// A player is reached by their record, so a journal matters here only if that is gone.
static bool check_orphans(auditor *self, um_arena *memory, player_id *owners, size_t count) {
    store_request *requests = um_arena_alloc(memory, count, sizeof *requests);
    for (size_t i = 0; i < count; i++)
        requests[i] = store_request_of("EXISTS %s", key_of_player(KEY_RECORD, owners[i]).data);
    bool is_read = auditor_run(self, memory, requests, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (um_int(requests[i].reply, 1) == 0)
            owners[kept++] = owners[i];
    }
    return is_read && auditor_check_players(self, owners, kept);
}

static bool check_board_key(auditor *self, um_text key) {
    static const char *const parts[] = {"ranks", "members"};
    um_text board;
    for (size_t i = 0; i < UM_COUNT_OF(parts) && key_parse_board(key, &board); i++) {
        store_key expected = key_of_board(board, parts[i]);
        if (um_text_equal(key, key_text(&expected)))
            return auditor_check_board(self, board, parts[i]);
    }
    return true;
}

static bool check_keys(void *context, um_arena *memory, const um_value *keys, um_problem *why) {
    auditor *self = context;
    player_id *owners = um_arena_alloc(memory, um_count(keys), sizeof *owners);
    bool is_read = auditor_check_players(self, owners, collect_owners(keys, KEY_RECORD, owners)) &&
                   check_orphans(self, memory, owners, collect_owners(keys, KEY_JOURNAL, owners));
    for (size_t i = 0; is_read && i < um_count(keys); i++)
        is_read = check_board_key(self, um_string(um_at(keys, i)));
    return is_read || um_problem_set(why, "%s", store_last_problem(self->redis));
}

static bool check_tables(void *context, um_arena *memory, const board_table *tables, size_t count,
                         um_problem *why) {
    (void)memory;
    auditor *self = context;
    for (size_t i = 0; i < count; i++) {
        board_table_name name = board_table_format(&tables[i]);
        if (!auditor_check_board(self, um_text_of(name.string), "ranks") ||
            !auditor_check_board(self, um_text_of(name.string), "members"))
            return um_problem_set(why, "%s", store_last_problem(self->redis));
    }
    return true;
}

static void add_amounts(audit_amounts *to, const um_audit_amount *each) {
    for (; each && each->name; each++) {
        UM_ENSURE(to->count < AUDIT_RULES_MAX);
        to->each[to->count++] = each;
    }
}

// Without its game, a currency's or a board's name is free for a user's own. If the pack is lost,
// every game is checked.
static bool choose_rules(auditor *self) {
    pack_activation current;
    if (!packs_current(self->redis, self->found->memory, &current))
        return false;
    um_text id = um_text_of(current.id.string);
    const um_value *bytes = packs_fetch(self->redis, self->found->memory, id);
    um_problem why;
    um_pack *pack = um_string(bytes).size > 0 ? pack_new_stored(id, um_string(bytes), &why) : NULL;
    for (const um_game *const *game = um_games; *game; game++) {
        const struct um_game_audit *rules = (*game)->audit;
        if (!rules || (pack && !um_pack_has_game(um_pack_content(pack), (*game)->name)))
            continue;
        UM_ENSURE(self->rules.game_count < AUDIT_RULES_MAX);
        self->rules.games[self->rules.game_count++] = rules;
        add_amounts(&self->rules.currencies, rules->currencies);
        add_amounts(&self->rules.bests, rules->bests);
    }
    pack_destroy(&pack);
    return bytes != NULL;
}

// An audit of nothing is a mistake in the arguments more often than it is good news.
static bool run_audit(auditor *self, um_problem *why) {
    self->pack_ids = store_command(self->redis, self->found->memory, "HKEYS %s", KEY_PACKS);
    bool is_read = self->pack_ids && choose_rules(self) &&
                   (!self->only || auditor_check_players(self, self->only, 1));
    if (!is_read)
        return um_problem_set(why, "the audit did not finish: %s", store_last_problem(self->redis));
    if (self->only ? !board_index_walk(self->redis, (um_text){0}, check_tables, self, why)
                   : !scan_keys(self->redis, KEY_PATTERN, check_keys, self, why) ||
                         !auditor_check_outboxes(self, why))
        return um_problem_set(why, "the audit did not finish: %s", why->text);
    if (self->found->players + self->found->shared_records > 0 || self->found->faults > 0)
        return true;
    if (self->only)
        return um_problem_set(why, "nothing is stored for player %s",
                              player_id_format(*self->only).string);
    return um_count(self->pack_ids) > 0 ||
           um_problem_set(why, "this Redis holds no pack and no player. Is it the cluster's?");
}

static int audit_and_report(store *redis, const player_id *only, bool as_json) {
    findings found = {.memory = um_arena_new()};
    found.listed = um_arena_alloc(found.memory, FINDINGS_LISTED_MAX, sizeof *found.listed);
    table_init(&found.totals);
    name_set_init(&found.counted);
    um_problem why;
    bool is_finished = run_audit(&(auditor){.redis = redis, .found = &found, .only = only}, &why);
    if (total_count(&found) > 0)
        qsort(found.total_list.data, total_count(&found), sizeof(goods_total *), compare_totals);
    // What was found before a failure is still true.
    if (is_finished || found.faults > 0)
        (as_json ? findings_print_json : findings_print)(&found);
    int status = found.faults > 0 ? UM_COMMAND_FAILED : UM_COMMAND_SUCCEEDED;
    table_fini(&found.totals, NULL);
    um_buffer_fini(&found.total_list);
    name_set_fini(&found.counted);
    um_arena_destroy(&found.memory);
    return is_finished ? status : um_command_end(UM_COMMAND_FAILED, &why);
}

int command_audit(int argc, char **argv) {
    redis_target target = REDIS_TARGET_DEFAULTS;
    const char *uuid = NULL;
    bool as_json = false;
    const um_option options[] = {
        REDIS_TARGET_OPTIONS(&target),
        {"player", "UUID", "Check this player only", .text = &uuid},
        {"json", NULL, "Print the result as JSON", .flag = &as_json},
        {0},
    };
    um_options_parse_or_exit(
        &(um_command_line){"umpire audit [OPTIONS]",
                           "Checks records, ledgers, messages and leaderboards against each "
                           "other. Changes nothing, and exits with 1 on a fault.",
                           options, NULL},
        argc, argv);
    player_id only;
    if (uuid && !player_id_parse(um_text_of(uuid), &only)) {
        um_command_say("--player takes a uuid, as the leaderboard shows it");
        return UM_COMMAND_MISUSED;
    }
    um_problem why;
    store *redis = redis_target_open(&target, &why);
    if (!redis)
        return um_command_end(UM_COMMAND_FAILED, &why);
    int status = audit_and_report(redis, uuid ? &only : NULL, as_json);
    store_destroy(&redis);
    return status;
}
