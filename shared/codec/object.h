// An um_value is msgpack-c's decoded object. Only the codec knows that.
#ifndef CODEC_OBJECT_H
#define CODEC_OBJECT_H

#include "umpire/value.h"

#include <msgpack.h>

struct um_value {
    msgpack_object object;
};

static inline const um_value *value_of(const msgpack_object *object) {
    return (const um_value *)object;
}

#endif
