#!lua
-- Adds a piece to its key.
-- ARGV  the type; the expiry, or 0; 1 to empty the key first; then the items. A stream's entry is
--       its id, the number of its fields and values, and those.
local key, kind, FIRST = KEYS[1], ARGV[1], 4
-- Even, so that no pair is split, and well within what `unpack` can take.
local AT_ONCE = 1000

if ARGV[3] == '1' then
  redis.call('DEL', key)
end
if kind == 'stream' then
  local at = FIRST
  while at < #ARGV do
    local last = at + 1 + ARGV[at + 1]
    redis.call('XADD', key, ARGV[at], unpack(ARGV, at + 2, last))
    at = last + 1
  end
else
  local command = ({string = 'SET', list = 'RPUSH', set = 'SADD', hash = 'HSET', zset = 'ZADD'})[kind]
  for at = FIRST, #ARGV, AT_ONCE do
    redis.call(command, key, unpack(ARGV, at, math.min(at + AT_ONCE - 1, #ARGV)))
  end
end
if ARGV[2] ~= '0' then
  redis.call('PEXPIREAT', key, ARGV[2])
end
return 1
