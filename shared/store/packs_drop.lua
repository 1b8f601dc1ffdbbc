#!lua flags=allow-oom
-- Drops the packs ARGV[2] onwards and returns 1, unless there was an activation after the one at
-- ARGV[1]: a run may since have started on one of them.
local content, packs = KEYS[1], KEYS[2]
if (redis.call('HGET', content, 'activatedMs') or '0') ~= ARGV[1] then
  return 0
end
for i = 2, #ARGV do
  redis.call('HDEL', packs, ARGV[i])
end
return 1
