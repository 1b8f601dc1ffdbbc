// Tower defence's part of a pack. Files that were written for another server may lack many fields,
// so all of those are named in one message before the files are compiled.
#include "games/defense/pack/compile.h"

#include "games/defense/rules.h"
#include "games/packs.h"
#include "games/paths/maps/maps.h"

// With client combat, the page's own units will do, and there is no map.
typedef enum { SERVER = 1, CLIENT = 2, BOTH = SERVER | CLIENT } combat;

typedef struct {
    const char *file; // NULL is the rules file
    struct need {
        combat sides;
        const char *spellings, *note;
        double max; // if not 0, a larger number is in some other unit, and as good as missing
    } needs[8];
} file_needs;

static const file_needs files[] = {
    {"tower.json",
     {{BOTH, .spellings = DEFENSE_TOWER_ID},
      {BOTH, .spellings = "cost"},
      {BOTH, .spellings = DEFENSE_DAMAGE},
      {SERVER, "range", " in cells (not pixels)", DEFENSE_RANGE_CELLS_MAX},
      {SERVER, .spellings = "cooldownSeconds"},
      {CLIENT, .spellings = "range|attackRange"},
      {CLIENT, .spellings = "cooldown|attackSpeed"}}},
    {"monster.json",
     {{BOTH, .spellings = DEFENSE_MONSTER_ID},
      {BOTH, .spellings = "hp"},
      {SERVER, .spellings = "speed"},
      {BOTH, .spellings = DEFENSE_GOLD}}},
    {"stage.json",
     {{BOTH, .spellings = DEFENSE_STAGE_ID}, {BOTH, "monsters", .note = " [{id, count}]"}}},
    {NULL,
     {{BOTH, .spellings = DEFENSE_STARTING_GOLD},
      {BOTH, .spellings = "baseHp"},
      {SERVER, "maps", .note = " [{name, kind, start, goal}]"},
      {CLIENT, .spellings = "monsterSpawnInterval"}}},
};

// How many rows meet the need before one does not. The rules file is its own one row.
static size_t count_met(const struct need *need, const um_table *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        um_row row = {.fields =
                          um_type_of(rows->rows) == UM_MAP ? rows->rows : um_at(rows->rows, i)};
        const um_value *value = um_row_find(&row, need->spellings);
        if (!value || (need->max != 0 && um_number(value, 0) > need->max))
            return i;
    }
    return rows->count;
}

// A file that cannot be read has no gaps, since the compiler will say why.
static size_t add_gaps(const um_pack_source *source, const char *folder, const file_needs *wanted,
                       combat side, um_buffer *words) {
    const char *file = wanted->file ? wanted->file : defense_rules_file(folder);
    bool exists = (wanted->file ? um_table_exists : um_file_exists)(folder, file);
    um_pack_source trial = *source;
    trial.why = &(um_problem){""};
    um_table rows = {.count = 1};
    // No file may have more rows than that of the stages.
    if (exists && wanted->file)
        rows = pack_read_table(&trial, folder, file, DEFENSE_STAGES_MAX);
    else if (exists)
        rows.rows = um_read_file(&trial, folder, file, UM_REQUIRED).fields;
    if (!um_source_ok(&trial))
        return 0;
    size_t count = 0;
    for (const struct need *need = wanted->needs; need->spellings; need++) {
        size_t met = count_met(need, &rows);
        if (!(need->sides & side) || met == rows.count)
            continue;
        if (count++ == 0)
            um_buffer_printf(words, "%s%s %s ", words->size ? "; " : "",
                             rows.texts ? rows.place : file,
                             exists ? "lacks" : "is missing, and needs");
        else
            um_buffer_append_string(words, ", ");
        um_buffer_printf(words, "\"%.*s\"%s", (int)strcspn(need->spellings, "|"), need->spellings,
                         need->note ? need->note : "");
        if (met > 0)
            um_buffer_printf(words, " (row %zu)", um_table_row_number(&rows, met));
    }
    return count;
}

// A lone gap is left to the compiler, which names its row.
static bool check_gaps(const um_pack_source *source, const char *folder, bool is_client) {
    um_buffer words = {0};
    size_t count = 0;
    for (size_t i = 0; i < UM_COUNT_OF(files); i++)
        count += add_gaps(source, folder, &files[i], is_client ? CLIENT : SERVER, &words);
    if (!is_client)
        um_buffer_append_string(
            &words, ". If the browser does the fighting, set \"combat\": \"client\" in pack.json");
    bool is_whole = count < 2 || um_problem_set(source->why, "%s", um_buffer_string(&words));
    um_buffer_fini(&words);
    return is_whole;
}

// --- Maps

static const maps_spare usual_maps[] = {
    {"road", "################\n"
             "################\n"
             ".....######.....\n"
             "####.######.####\n"
             "####.######.####\n"
             "####.######.####\n"
             "####.######.####\n"
             "####........####\n"
             "################\n"
             "################\n"},
    {"meadow", "......#.........\n"
               "......#.........\n"
               "...........#....\n"
               "................\n"
               "................\n"
               "................\n"
               "....#...........\n"
               ".........#......\n"
               ".........#......\n"},
};

// The pack's maps, with those of the game's own that its rules name. Faults in the rules are left
// to their compiler.
static const um_value *compile_maps(const um_pack_source *source, const char *folder) {
    maps_spare wanted[UM_COUNT_OF(usual_maps) + 1] = {0};
    um_row rules;
    um_table rows;
    um_problem unused;
    if (um_file_object(source->memory, folder, defense_rules_file(folder), &rules, &unused) &&
        um_row_table(&rules, "maps", UM_OPTIONAL, DEFENSE_MAPS_MAX, &rows, &unused)) {
        for (size_t i = 0, count = 0; i < UM_COUNT_OF(usual_maps); i++) {
            bool is_named = false;
            for (size_t at = 0; at < rows.count; at++) {
                um_row row = um_table_row(&rows, at);
                is_named |= um_is(um_row_find(&row, "name"), usual_maps[i].name);
            }
            if (is_named)
                wanted[count++] = usual_maps[i];
        }
    }
    um_writer *alone = um_writer_new();
    um_open_map(alone, NULL);
    bool is_sound = maps_compile(source->folder, wanted, alone, source->warnings, source->why);
    const um_value *maps = is_sound ? um_get(um_writer_value(alone, source->memory), "maps") : NULL;
    um_writer_destroy(&alone);
    return maps;
}

// --- The pack

static bool client_fights(const um_pack_source *source) {
    return um_same_name(um_string(um_row_find(&source->settings, "combat")), um_text_of("client"));
}

static bool find(const um_pack_source *source, bool *is_there) {
    static const char *const sides[] = {"server", "client", NULL};
    pack_layout layout;
    if (!pack_find_layout(source, &layout) ||
        !um_row_choice(&source->settings, "combat", sides, &(int){0}, source->why))
        return false;
    *is_there = layout.has_defense;
    return !client_fights(source) || (layout.has_defense && !layout.has_runner) ||
           um_fail_at(&source->settings, source->why,
                      "\"combat\": \"client\" needs a pack with a defence game and no runner");
}

static const um_alias *put_settings(const um_pack_source *source) {
    // The ids that such a page sends.
    static const um_alias combat_aliases[] = {
        {2, "combatStart"},       {3, "combatEnd"},       {11, "combatMove"},
        {21, "combatInitTowers"}, {22, "combatPurchase"}, {23, "combatUpgrade"},
        {24, "combatSell"},       {32, "combatKill"},     {0},
    };
    um_put_string(source->out, "bestBoard", "defense");
    if (!client_fights(source))
        return NULL;
    // It also posts this before each end, and only needs JSON back.
    um_open_map(source->out, "routes");
    um_put_string(source->out, "/api/account/reset", "ping");
    um_close(source->out);
    return combat_aliases;
}

static bool compile(const um_pack_source *source) {
    pack_layout layout;
    if (!pack_find_layout(source, &layout))
        return false;
    const char *folder = layout.defense_folder.text;
    bool is_client = client_fights(source);
    const um_value *maps = is_client ? NULL : compile_maps(source, folder);
    if (maps)
        um_put_value(source->out, "maps", maps);
    else if (!is_client)
        return false;
    return (check_gaps(source, folder, is_client) &&
            defense_compile(source, folder, is_client, maps)) ||
           um_problem_set(source->why, "defense: %s", source->why->text);
}

static bool put_reward(const um_pack_source *source, const um_row *row, int64_t stage) {
    size_t position;
    int64_t leaks_max = -1;
    if (client_fights(source))
        return um_fail_at(row, source->why,
                          "client combat pays no rewards: only the client sees its stages end");
    if (!pack_find_stage(source, row, "defense", stage, &position) ||
        !um_row_int(row, "maxLeaks", UM_OPTIONAL, 0, INT32_MAX, &leaks_max, source->why))
        return false;
    if (leaks_max >= 0)
        um_put_int(source->out, "maxLeaks", leaks_max);
    return true;
}

const struct um_game_pack defense_pack = {
    .settings = "combat",
    .row_files = "stage.json|tower.json|monster.json",
    .handlers = "gameStart|gameEnd|getState|moveStage|initTower|purchaseTower|upgradeTower|"
                "sellTower|getWave|killMonster",
    .boards = (const um_game_board[]){{"defense", .has_periods = true}, {0}},
    .can_be_default = true,
    .find = find,
    .put_settings = put_settings,
    .compile = compile,
    .put_reward = put_reward,
    .reward_fields = "maxLeaks",
};
