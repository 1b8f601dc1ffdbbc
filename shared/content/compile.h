// Turns a pack's folder into the one msgpack map that workers read. docs/reference/packs.md
// describes the folder. The same content always gives the same bytes, so their hash can name the
// pack.
//
//   {format, settings, boards, zones, custom, wallet, social}, with what each game adds
#ifndef CONTENT_COMPILE_H
#define CONTENT_COMPILE_H

#include "umpire/game.h"
#include "umpire/pack.h"

enum { CUSTOM_FILES_MAX = 64, CUSTOM_BYTES_MAX = 4 * 1024 * 1024, CUSTOM_DEPTH_MAX = 16 };
enum { GIFTS_PER_DAY_MAX = 100, PACK_PRIZES_MAX = 64 };
enum { PACK_BOARDS_MAX = 256, BOARD_KEPT_DAYS_MAX = 92, BOARD_KEPT_WEEKS_MAX = 53 };

// The wallet's part of a compiled pack, and its limits. docs/reference/wallet.md describes its
// files.
//
//   wallet: {currencies: [{id, name}], items: [{id, name, consumable, maxOwned}],
//            shop: [{id, name, item, count, price}], saveSlots, saveBytes,
//            rewards: [{game, stage, once, cooldownMs, the game's conditions, currencies, items}]}
enum {
    WALLET_ROWS_MAX = 256,
    WALLET_TITLE_BYTES_MAX = 128,
    WALLET_BUNDLE_NAMES_MAX = 8, // in one price, and in a reward's currencies and its items
    WALLET_PACK_AMOUNT_MAX = 1000 * 1000 * 1000,
    WALLET_COOLDOWN_SECONDS_MAX = 366 * 24 * 60 * 60,
    WALLET_SAVE_SLOTS_DEFAULT = 8,
    WALLET_SAVE_SLOTS_MAX = 64,
    WALLET_SAVE_BYTES_DEFAULT = 256 * 1024,
    // Half of what a request, and the built-in documents together, may have.
    WALLET_SAVE_BYTES_MAX = 256 * 1024,
};

// Appends to `pack` only on success, and appends a line to `warnings` for each harmless fault.
bool pack_compile(const char *folder, um_buffer *pack, um_buffer *warnings,
                  um_problem *why) UM_MUST_USE;

// Adds a line for each board of a compiled pack.
void boards_describe(um_buffer *out, const um_value *content);

// --- The compiler's parts. Each adds to the open map. `games` are the pack's, and end with NULL.

// Never NULL.
const struct um_game_pack *pack_part_of(const um_game *game);
// For a section with at most `count_max` keys, which is otherwise emptied: their fixed order.
size_t *pack_order_keys(const um_pack_source *from, um_row *section, size_t count_max);
// "settings": {games, defaultGame, clientVersions, messages, aliases, notices, connection}
void settings_compile(const um_pack_source *from, const um_game *const *games);
// "boards": {NAME: rules}, which board_rules_of reads, and "zones": {NAME: offsets}
bool boards_compile(const um_pack_source *from, const um_game *const *games) UM_MUST_USE;
// "wallet"
bool wallet_compile(const um_pack_source *from, const um_game *const *games) UM_MUST_USE;
// "social": {gifts: {perDay, goods}, codes, prizes}, once `compiled` has the wallet and the boards
bool social_compile(const um_pack_source *from) UM_MUST_USE;
// Among a page's assets, a folder of that name may hold only pictures.
bool wallet_files_are_in(const char *pack_folder);

#endif
