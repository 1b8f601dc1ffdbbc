#include "store/oom.h"

const char oom_allowed_script[] = "#!lua flags=allow-oom\n"
                                  "return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))";

const char oom_check_script[] = "#!lua\n"
                                "return 1";
