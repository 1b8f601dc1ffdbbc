#!lua
-- Ranks a score unless the player has a better one, or an operator has removed it.
-- Scores are stored negated and members start with the time, so that the set's own ascending
-- order is best first, then earliest first.
local ranks, members, removed = KEYS[1], KEYS[2], KEYS[3]
local uuid, negated_score, time_ms = ARGV[1], ARGV[2], ARGV[3]
local score, time = tonumber(negated_score), tonumber(time_ms)

if time <= (tonumber(redis.call('HGET', removed, uuid)) or -1) then
  return 0
end
local old_member = redis.call('HGET', members, uuid)
local old_score = old_member and tonumber(redis.call('ZSCORE', ranks, old_member))
if old_score then
  if old_score < score or (old_score == score and tonumber(old_member:match('^%d+')) <= time) then
    return 0
  end
end
local best_score = tonumber(redis.call('ZRANGE', ranks, 0, 0, 'WITHSCORES')[2]) or 0

local member = string.format('%015d:%s', time, uuid)
if old_member then
  redis.call('ZREM', ranks, old_member)
end
redis.call('ZADD', ranks, negated_score, member)
redis.call('HSET', members, uuid, member)
return score < best_score and 1 or 0
