#!lua flags=allow-oom
-- A stream of revocations, and its index by player. ARGV[1] names one of `actions`.
--
-- The index is a sorted set of the entries' ids, each scored with the first digits of its uuid, and
-- of '@' and the last id that it has seen, scored -1. So it catches up by itself with entries that
-- it lacks, such as those of a restore.
local stream, index = KEYS[1], KEYS[2]
local AT_ONCE, PLAYER, KIND, EPOCH = 500, 2, 4, 6
local call = redis.call

local function score_of(uuid)
  return string.format('%d', tonumber(uuid:match('^%x%x%x%x%x%x%x%x') or '0', 16))
end

-- True once there is no more to do.
local function catch_up()
  local mark = call('ZRANGE', index, -1, -1, 'BYSCORE')[1] or '@0-0'
  local entries = call('XRANGE', stream, '(' .. mark:sub(2), '+', 'COUNT', AT_ONCE)
  for _, entry in ipairs(entries) do
    call('ZADD', index, score_of(entry[2][PLAYER] or ''), entry[1])
  end
  if #entries > 0 then
    call('ZREM', index, mark)
    call('ZADD', index, -1, '@' .. entries[#entries][1])
  end
  return #entries < AT_ONCE
end

local function drop(id)
  call('XDEL', stream, id)
  call('ZREM', index, id)
end

local function entries_of(uuid)
  local found = {}
  for _, id in ipairs(call('ZRANGE', index, score_of(uuid), score_of(uuid), 'BYSCORE')) do
    local entry = call('XRANGE', stream, id, id)[1]
    if not entry then
      call('ZREM', index, id)
    elseif entry[2][PLAYER] == uuid then
      found[#found + 1] = entry
    end
  end
  return found
end

local actions = {}

-- An entry replaces those that it makes needless, so a player has one of each kind.
function actions.publish(life_ms, uuid, kind, epoch)
  local oldest = string.format('%d', math.max(call('TIME')[1] * 1000 - life_ms, 0))
  for _, entry in ipairs(call('XRANGE', stream, '-', oldest, 'COUNT', AT_ONCE)) do
    drop(entry[1])
  end
  local needless = entries_of(uuid)
  local id = call('XADD', stream, '*', 'player', uuid, 'kind', kind, 'epoch', epoch)
  for _, entry in ipairs(needless) do
    if entry[2][KIND] == kind and (tonumber(entry[2][EPOCH]) or 0) <= tonumber(epoch) then
      drop(entry[1])
    end
  end
  catch_up()
  return id
end

-- Returns the player's entries as a piece, or 0 if it must be called again.
function actions.find(uuid)
  return catch_up() and {stream, 'stream', 0, entries_of(uuid)} or 0
end

return actions[ARGV[1]](unpack(ARGV, 2))
