// The built-in games on a rig, played from lines of text.
#ifndef FUZZ_GAMES_H
#define FUZZ_GAMES_H

#include "fuzz.h"
#include "umpire/rig.h"

#define GAMES_QUICK_PACK SOURCE_DIR "/tests/fixtures/quick-pack"
#define GAMES_COMBAT_PACK SOURCE_DIR "/deploy/content/client-combat"

typedef enum { GAMES_QUICK, GAMES_DEFAULT, GAMES_COMBAT, GAMES_PACKS } games_pack_name;

// Compiled once.
um_text games_pack(games_pack_name name);
// `extra` is one more service, or NULL.
um_rig *games_rig_new(um_text pack, const um_service *extra);
// Takes one step: `HANDLER PAYLOAD`, `wait MS`, `pack N`, `signIn`, or `piece FIELDS`, which is
// sendJumps with the run's seed. Returns a handler's reply, or NULL after any other step.
const um_value *games_step(fuzz_run *run, um_rig *rig, um_text line);
// Calls every handler, in an order that gets through each game. False after an internal error.
bool games_tour(fuzz_run *run, um_text pack);

#endif
