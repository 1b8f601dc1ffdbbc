// The log of what operators have done, which is also what makes an action safe to send again.
// It is a list of JSON objects, the latest first. Each starts with its `requestId`.
#ifndef CONSOLE_ACTION_LOG_H
#define CONSOLE_ACTION_LOG_H

#include "task.h"

enum { ACTION_LOG_ENTRIES_MAX = 1000, ACTION_LOG_PAGE_DEFAULT = 100 };

typedef struct {
    um_text stored;
    const um_value *value;
} action_entry;

// Each returns false after task_fail.

// Stores `wanted` in place of `entry`, or as a new one if `entry` is zeroed. If another has come
// first, that stays. Either way `entry` becomes the one that stands.
bool action_log_swap(task *self, action_entry *entry, const um_value *wanted) UM_MUST_USE;
// Leaves `entry` zeroed if there is none.
bool action_log_find(task *self, um_text request_id, action_entry *entry) UM_MUST_USE;
// The operation `actions`.
bool action_log_list(task *self);

// Adds the entry's fields to an open map, but for this one.
void action_entry_put_without(const um_value *entry, const char *field, um_writer *out);

#endif
