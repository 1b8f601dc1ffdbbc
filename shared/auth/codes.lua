#!lua flags=allow-oom
-- Keeps one more code. The earlier ones stay, or a stranger could void the owner's by asking again.
local codes = KEYS[1]
local digest, address, expiry, codes_max = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])

local now = redis.call('TIME')[1] * 1000
local all = redis.call('HGETALL', codes)
local soonest, soonest_expiry = nil, math.huge
for i = 1, #all, 2 do
  local expires = tonumber(all[i + 1]:match('^%d+'))
  if expires <= now then
    redis.call('HDEL', codes, all[i])
  elseif expires < soonest_expiry then
    soonest, soonest_expiry = all[i], expires
  end
end
if redis.call('HLEN', codes) >= codes_max then
  redis.call('HDEL', codes, soonest)
end
redis.call('HSET', codes, digest, expiry .. ':' .. address)
redis.call('PEXPIREAT', codes, expiry, 'NX')
redis.call('PEXPIREAT', codes, expiry, 'GT')
return 1
