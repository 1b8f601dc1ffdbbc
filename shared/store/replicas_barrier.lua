#!lua flags=allow-oom
-- Adds to the replication stream, and leaves nothing behind: no key, and no write to the log.
redis.set_repl(redis.REPL_REPLICA)
redis.call('SET', KEYS[1], '')
return redis.call('DEL', KEYS[1])
