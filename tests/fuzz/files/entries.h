// The entry points that files.c chooses among, besides its own.
#ifndef FUZZ_FILES_ENTRIES_H
#define FUZZ_FILES_ENTRIES_H

#include "fuzz/common/fuzz.h"

// The name of a file, on a line, then its text: it replaces that file of a sound pack.
void files_enter_pack(fuzz_run *run, um_text input);

void files_enter_keys(fuzz_run *run, um_text input);
// A header and claims, a line each, which are then signed with the provider's key.
void files_enter_id_token(fuzz_run *run, um_text input);

void files_enter_report(fuzz_run *run, um_text input);
void files_enter_script(fuzz_run *run, um_text input);
// What a server sends: the answer to a WebSocket handshake if it has one, then frames.
void files_enter_frames(fuzz_run *run, um_text input);

#endif
