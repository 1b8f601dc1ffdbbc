// Runs the rules in memory, with no cluster.
#include "rules.h"

#include <umpire/rig.h>

#undef NDEBUG
#include <assert.h>

int main(void) {
    um_rig *rig = um_rig_of(&rules);

    const um_value *reply = um_rig_call(rig, "count", "{}");
    assert(um_int(um_get(reply, "total"), 0) == 1);

    reply = um_rig_call(rig, "count", "{\"by\": %d}", 5);
    assert(um_int(um_get(reply, "total"), 0) == 6);

    reply = um_rig_call(rig, "count", "{\"by\": 101}");
    assert(um_is(um_get(reply, "status"), "fail"));
    assert(!um_rig_changed(rig));

    um_rig_destroy(&rig);
    return 0;
}
