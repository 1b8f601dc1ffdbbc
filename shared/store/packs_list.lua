#!lua flags=no-writes
-- At one instant: {now in seconds, current id, its activation, history, {{id, bytes}, ...}}.
local content, packs, history = KEYS[1], KEYS[2], KEYS[3]
local stored = {}
for i, id in ipairs(redis.call('HKEYS', packs)) do
  stored[i] = {id, redis.call('HSTRLEN', packs, id)}
end
local current = redis.call('HMGET', content, 'current', 'activatedMs')
return {tonumber(redis.call('TIME')[1]), current[1], tonumber(current[2]) or 0,
        redis.call('LRANGE', history, 0, -1), stored}
