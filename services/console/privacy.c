// What a player may ask of support: a way back into their account, their data, and its erasure.
#include "auth/codes.h"
#include "auth/personal.h"
#include "console.h"
#include "store/keys.h"
#include "store/oom.h"
#include "umpire/base.h"
#include "umpire/codes.h"

#define CODE_NO_ACCOUNT "no_account"

bool privacy_issue_code(task *self) {
    profile who;
    if (!profile_require(self, &who))
        return false;
    code_text code;
    um_text user_id;
    um_problem why;
    if (!code_issue_reset(self->redis, self->memory, self->player, &code, &user_id, &why)) {
        // What is amiss with the account is said of its uuid. Anything else is the store's failure.
        return key_has_prefix(um_text_of(why.text), self->uuid.string)
                   ? task_refuse(self, CODE_NO_ACCOUNT, "%s", why.text)
                   : task_fail(self, &why);
    }
    um_put_string(self->out, "resetCode", code.string);
    um_put_bool(self->out, "hasPassword", user_id.size > 0);
    return true;
}

bool privacy_export(task *self) {
    profile who;
    um_problem why;
    bool is_known;
    return profile_require(self, &who) &&
           (personal_export(self->redis, self->player, self->out, "export", &is_known, &why) ||
            task_fail(self, &why));
}

// It joins those who have deleted themselves, whom the account worker erases in two passes.
bool privacy_erase(task *self) {
    profile who;
    const um_text words[] = {um_text_of(KEY_DELETIONS), um_text_of("ZADD"), um_text_of("NX"),
                             um_text_of("0"), um_text_of(self->uuid.string)};
    return profile_require(self, &who) &&
           (store_eval_texts(self->redis, self->memory, oom_allowed_script, 1, words,
                             UM_COUNT_OF(words)) ||
            task_fail(self, NULL));
}
