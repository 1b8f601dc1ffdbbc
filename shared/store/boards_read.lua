#!lua flags=no-writes
-- Reads a page of a table, and one player's place in it.
-- Returns the number of rows and the page; and if the player has a row, its rank, the rank of the
-- first row around it, and those rows. Ranks count from 1, and rows are member, score, ...
local ranks, members = KEYS[1], KEYS[2]
local offset, limit, uuid, around = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3], tonumber(ARGV[4])

local function rows(first, last)
  return last < first and {} or redis.call('ZRANGE', ranks, first, last, 'WITHSCORES')
end

local total, page = redis.call('ZCARD', ranks), rows(offset, offset + limit - 1)
local member = uuid ~= '' and redis.call('HGET', members, uuid)
local own = member and redis.call('ZRANK', ranks, member)
if not own then
  return {total, page}
end
local first = math.max(own - around, 0)
return {total, page, own + 1, first + 1, rows(first, own + around)}
