#!lua
-- Commits a batch: for each player whose record still has the expected version, swaps the record
-- and appends the receipt, which is also the journal entry. A batch holds a player at most once.
--
-- KEYS  the records to write, then those only to check, then a receipt list for each write
-- ARGV  the earliest deadline of the writes; their number; the extra commands;
--       the version expected of each record ('' for none); each write's record and receipt
--
-- Returns the time, if that deadline has passed and nothing was done. Otherwise returns the
-- position and stored record of each mismatch.
--
-- A script that fails keeps its earlier writes, so everything is read and checked first.
local STAMP_BYTES = 8
local call, sub = redis.call, string.sub

local time = call('TIME')
local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)
if now_ms > tonumber(ARGV[1]) then
  return now_ms
end

local write_count = tonumber(ARGV[2])
local record_count = #KEYS - write_count
local versions_at, writes_at = 3, 3 + record_count
-- Rare work that rides along, as {position, command, arguments...}: trims, expiries, the outbox.
local extras = cmsgpack.unpack(ARGV[3])

local stored = call('MGET', unpack(KEYS, 1, record_count))
local mismatches, is_stale, swaps, swap_count = {}, {}, {}, 0
for i = 1, record_count do
  local record = stored[i] or ''
  if sub(record, 1, STAMP_BYTES) ~= ARGV[versions_at + i] then
    is_stale[i] = true
    mismatches[#mismatches + 1] = i
    mismatches[#mismatches + 1] = record
  elseif i <= write_count then
    swaps[swap_count + 1] = KEYS[i]
    swaps[swap_count + 2] = ARGV[writes_at + 2 * i - 1]
    swap_count = swap_count + 2
  end
end

if swap_count > 0 then
  call('MSET', unpack(swaps, 1, swap_count))
end
for i = 1, write_count do
  local receipt = ARGV[writes_at + 2 * i]
  if receipt ~= '' and not is_stale[i] then
    call('RPUSH', KEYS[record_count + i], receipt)
  end
end
for _, extra in ipairs(extras) do
  if not is_stale[extra[1]] then
    call(unpack(extra, 2))
  end
end
return mismatches
