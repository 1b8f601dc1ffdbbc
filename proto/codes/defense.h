// The tower-defence game's own failure codes. All are final. docs/defense.md says when each is met.
#ifndef PROTO_CODES_DEFENSE_H
#define PROTO_CODES_DEFENSE_H

#define REFUSAL_RUN_LOST "run_lost", "The base has fallen"
#define REFUSAL_CLIENT_COMBAT "client_combat", "In this game the client fights the battle"
#define CODE_WAVE_NOT_OVER "wave_not_over"

#define CODE_UNKNOWN_TOWER_TYPE "unknown_tower_type"
#define CODE_TOWER_NOT_FOUND "tower_not_found"
#define CODE_NOT_ENOUGH_GOLD "not_enough_gold"
#define CODE_NO_FREE_TOWERS "no_free_towers"
#define CODE_NOT_A_STARTER "not_a_starter"
#define CODE_MAX_LEVEL "max_level"
#define CODE_TOO_MANY_TOWERS "too_many_towers"
#define CODE_TOO_MANY_TRADES "too_many_trades"

#define CODE_INVALID_CELL "invalid_cell"
#define CODE_CELL_OCCUPIED "cell_occupied"
#define CODE_CELL_ON_ROUTE "cell_on_route"
#define CODE_PATH_BLOCKED "path_blocked"

#define CODE_MONSTER_NOT_FOUND "monster_not_found"
#define CODE_MONSTER_NOT_DEAD "monster_not_dead"
#define CODE_MONSTER_NOT_SPAWNED "monster_not_spawned"
#define CODE_ALREADY_CLAIMED "already_claimed"

#endif
