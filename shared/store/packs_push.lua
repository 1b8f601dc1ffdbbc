#!lua
-- Stores a pack and makes it current. When seeding, does nothing if it was the last one seeded.
local content, packs, history = KEYS[1], KEYS[2], KEYS[3]
local id, pack, is_seed = ARGV[1], ARGV[2], ARGV[3] == 'seed'
local HISTORY_MAX = 100

local seeded, last_ms = unpack(redis.call('HMGET', content, 'seeded', 'activatedMs'))
if is_seed and seeded == id then
  return 0
end

-- Gateways follow the latest activation that a worker reports, so these times must only rise.
local time = redis.call('TIME')
local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)
local activated_ms = string.format('%d', math.max(now_ms, (tonumber(last_ms) or 0) + 1))

redis.call('HSETNX', packs, id, pack)
redis.call('HSET', content, 'current', id, 'activatedMs', activated_ms)
if is_seed then
  redis.call('HSET', content, 'seeded', id)
end
redis.call('LPUSH', history, id .. ' ' .. activated_ms)
redis.call('LTRIM', history, 0, HISTORY_MAX - 1)
return 1
