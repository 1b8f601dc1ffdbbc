// The course of an action: logged as pending, carried out, and logged with its outcome. Whoever
// sends it again takes it up where the log says that it stands.
//
// A change to a player's wallet must take its turn among that player's requests. So its plan goes
// into the log and back to the gateway, which has it committed and brings the reply to be settled.
#ifndef CONSOLE_ACTION_H
#define CONSOLE_ACTION_H

#include "task.h"

enum { ACTION_ID_BYTES_MAX = 48, ACTION_NOTE_BYTES_MAX = 200 };

um_status action_take(task *self, const operation *wanted);
// The body is {requestId, reply}.
um_status action_settle(task *self);

#endif
