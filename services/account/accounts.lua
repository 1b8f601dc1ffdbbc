#!lua flags=allow-oom
-- Every change to an account. Each action checks and then writes, and may be run twice.
-- Only `create`, `link`, `leave` and `delete` add more than a few sessions, and accounts.c looks for room for those.
-- Returns {'ok', epoch, follow-ups that wait, userId, name, wasGuest, gone}, or {the reason for refusing, a detail}.
local account, sessions, logins, bans, deletions, replaced, codes, messages, due, parked = unpack(KEYS)
local action, uuid, run, attempt = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local now, deadline, expires, sessions_max = tonumber(ARGV[5]), tonumber(ARGV[6]), ARGV[7], tonumber(ARGV[8])
local session, secret = ARGV[9], ARGV[10]
-- The login by which the caller has shown who they are, or ''.
local via = ARGV[11]
-- The outbox's entry for a change that must also reach other keys, and when a sweep may take it.
local entry, first_sweep = ARGV[12], ARGV[13]

-- Besides its names, password and logins, the account's hash has:
--   epoch               rises whenever its tokens are voided
--   voidedAt, voidedBy  when that last happened, and by which run, so that a rerun voids no more
--   passwordAttempt     the attempt that set the password, by which its retry is known
--   emailAttempt        the same for `email`, whose login is in `loginEmail`
--   wasGuest            whether a guest became it
--   linked              the last N of `login:N`
--   tenant              the Firebase tenant that claimed a login which was stored without one
--   deleted             is there from deleteAccount until the erasure
--   gone                stands alone, for a guest who has logged out

-- accounts.c has the same number.
local FORMAT = 1
-- An expired session is kept this long, so that its token is told that it has expired.
local EXPIRED_KEPT_MS = 24 * 60 * 60 * 1000
-- Far longer than gateways take to hear that a guest has logged out.
local GONE_GUEST_KEPT_MS = 10 * 60 * 1000
-- For this long, a second use of a refresh token is taken for another tab's.
local REFRESH_GRACE_MS = 10 * 1000
-- And for this long, a stale copy of a refresh is known for one.
local REPLACED_KEPT_MS = 60 * 1000
local PLAYER_BYTES, ID_BYTES = 16, 26
--include range_of.lua

local function field(name)
  return redis.call('HGET', account, name)
end

local function add_follow_up()
  redis.call('ZADD', messages, 0, entry)
  redis.call('ZADD', due, first_sweep, entry:sub(1, ID_BYTES))
end

local function follow_ups()
  local first, last = range_of(entry:sub(1, PLAYER_BYTES))
  return redis.call('ZRANGE', messages, first, last, 'BYLEX')
end

-- A session is "EXPIRY:HASH".
local function parse(stored)
  local expiry, hash = stored:match('^(%d+):(.*)$')
  return tonumber(expiry), hash
end

local function put_session(hash)
  redis.call('HSET', sessions, session, expires .. ':' .. hash)
  local kept_until = string.format('%d', expires + EXPIRED_KEPT_MS)
  redis.call('PEXPIREAT', sessions, kept_until, 'NX')
  redis.call('PEXPIREAT', sessions, kept_until, 'GT')
end

local function open_session()
  if redis.call('HEXISTS', sessions, session) == 1 then
    return
  end
  local all = redis.call('HGETALL', sessions)
  if #all / 2 >= sessions_max then
    local oldest = 1
    for i = 3, #all, 2 do
      if parse(all[i + 1]) < parse(all[oldest + 1]) then
        oldest = i
      end
    end
    redis.call('HDEL', sessions, all[oldest])
  end
  put_session(secret)
end

local function void_tokens()
  redis.call('DEL', sessions)
  redis.call('HINCRBY', account, 'epoch', 1)
  redis.call('HSET', account, 'voidedAt', ARGV[5], 'voidedBy', run)
  add_follow_up()
end

-- A sign-in that arrived before a logout or a new password must not take effect after it.
local function is_overtaken(checked_hash)
  return field('password') ~= checked_hash or now < (tonumber(field('voidedAt')) or 0) or
           (via ~= '' and redis.call('HGET', logins, via) ~= uuid)
end

-- When the presented secret was replaced, by which attempt, and with what. Nothing if not lately.
local function replacement()
  local at, by, successor = (redis.call('GET', replaced) or ''):match('^(%d+):(%x+):(%x+)$')
  return tonumber(at), by, successor
end

local function is_in_grace(current)
  local at, _, successor = replacement()
  return successor == current and now < at + REFRESH_GRACE_MS
end

-- Returns the hash of the session's current secret, or nil and a refusal.
local function current_secret()
  local stored = redis.call('HGET', sessions, session)
  if not stored then
    return nil, 'ended'
  end
  local expiry, hash = parse(stored)
  if expiry <= now then
    return nil, 'expired'
  end
  return hash, nil, expiry
end

-- The ways in. A password has the login of its id as spelt, and `loginNormal` if the id's normal form
-- is another. Each provider has a field: `login` if it made the account, or else `login:N`.
-- One that a reset has paused also has the field `paused:LOGIN`.

local function has_password()
  return field('password') ~= ''
end

local function provider_fields()
  local found = {}
  for _, name in ipairs(redis.call('HKEYS', account)) do
    if name == 'login' or name:find('^login:') then
      found[#found + 1] = name
    end
  end
  table.sort(found)
  return found
end

local function is_paused(login)
  return field('paused:' .. login)
end

local function working_ways()
  local count = has_password() and 1 or 0
  for _, name in ipairs(provider_fields()) do
    count = count + (is_paused(field(name)) and 0 or 1)
  end
  return count
end

local function is_taken(login)
  return redis.call('HEXISTS', logins, login) == 1
end

local function claim_normal(login)
  if login ~= '' and not field('loginNormal') and redis.call('HSETNX', logins, login, uuid) == 1 then
    redis.call('HSET', account, 'loginNormal', login)
  end
end

-- A provider's account may not name its login until it has signed in by it.
local function note_via()
  if via:find('^provider:') and not has_password() and #provider_fields() == 0 then
    redis.call('HSET', account, 'login', via)
  end
end

local function free(login)
  if login and redis.call('HGET', logins, login) == uuid then
    redis.call('HDEL', logins, login)
  end
end

local function drop_password()
  free('id:' .. field('userId'):lower())
  free(field('loginNormal'))
  redis.call('HDEL', account, 'loginNormal', 'passwordAttempt')
  redis.call('HSET', account, 'password', '')
end

local function drop_provider(name)
  free(field(name))
  redis.call('HDEL', account, name, 'paused:' .. field(name))
end

local function drop_email()
  free(field('loginEmail'))
  redis.call('HDEL', account, 'email', 'loginEmail', 'emailAttempt')
end

local actions = {}

function actions.create(login, user_id, name, password, was_guest, normal)
  if is_taken(login) or is_taken(normal) then
    return 'taken'
  elseif redis.call('EXISTS', account) == 1 then
    return 'overtaken'
  end
  redis.call('HSET', logins, login, uuid)
  -- Guests' tokens are of epoch 0.
  redis.call('HSET', account, 'format', FORMAT, 'userId', user_id, 'name', name, 'password', password,
             'passwordAttempt', attempt, 'wasGuest', was_guest, 'createdAt', ARGV[5], 'epoch', 1)
  add_follow_up()
  -- Export and erasure can work out a password account's login from its userId, but not a provider's.
  if password == '' then
    redis.call('HSET', account, 'login', login)
  end
  claim_normal(normal)
  open_session()
end

function actions.open(checked_hash, normal)
  if is_overtaken(checked_hash) then
    return 'overtaken'
  end
  note_via()
  claim_normal(normal)
  open_session()
end

function actions.link(checked_hash, login, user_id, password, normal, providers_max)
  if is_overtaken(checked_hash) then
    return 'overtaken'
  elseif redis.call('HGET', logins, login) == uuid and password == '' then
    redis.call('HDEL', account, 'paused:' .. login)
    return
  elseif is_taken(login) or is_taken(normal) then
    return 'foreign'
  elseif password == '' and #provider_fields() >= tonumber(providers_max) then
    return 'crowded'
  end
  note_via()
  redis.call('HSET', logins, login, uuid)
  if password == '' then
    -- No number is given twice, so a stale unlink cannot take a later link away.
    redis.call('HSET', account, 'login:' .. redis.call('HINCRBY', account, 'linked', 1), login)
  else
    redis.call('HSET', account, 'userId', user_id, 'password', password, 'passwordAttempt', attempt)
    claim_normal(normal)
  end
end

function actions.unlink(checked_hash, name)
  if is_overtaken(checked_hash) then
    return 'overtaken'
  end
  note_via()
  if (field(name) or '') == '' then
    return
  elseif working_ways() == 1 and not is_paused(field(name)) then
    return 'last'
  elseif name == 'password' then
    drop_password()
  else
    drop_provider(name)
  end
  if not has_password() then
    redis.call('HSET', account, 'userId', field(provider_fields()[1]):match('\n(\n*[^\n]*)'))
  end
end

-- It shuts every way in. deletions.c erases the rest.
function actions.delete(checked_hash, is_guest)
  if field('userId') and not field('deleted') then
    if is_guest == '1' then
      return 'no guest'
    elseif is_overtaken(checked_hash) then
      return 'overtaken'
    end
    note_via()
    drop_password()
    for _, name in ipairs(provider_fields()) do
      drop_provider(name)
    end
    drop_email()
    redis.call('DEL', sessions)
  end
  redis.call('HSET', account, 'deleted', 1)
  redis.call('ZADD', deletions, 'NX', 0, uuid)
end

function actions.password(checked_hash, new_hash)
  if is_overtaken(checked_hash) then
    return 'overtaken'
  end
  redis.call('HSET', account, 'password', new_hash, 'passwordAttempt', attempt)
  void_tokens()
  open_session()
end

-- Whoever knew the old password may have added any provider, or the address. A provider is paused
-- and not unlinked, or the owner's next sign-in by it would make a new, empty player.
function actions.reset(checked_hash, new_hash, kept_email, login, user_id, normal)
  if is_overtaken(checked_hash) then
    return 'overtaken'
  elseif not has_password() then
    if is_taken(login) or is_taken(normal) then
      return 'id taken'
    end
    redis.call('HSET', logins, login, uuid)
    redis.call('HSET', account, 'userId', user_id)
    claim_normal(normal)
  end
  for _, name in ipairs(provider_fields()) do
    redis.call('HSET', account, 'paused:' .. field(name), 1)
  end
  if field('email') ~= kept_email then
    drop_email()
  end
  redis.call('DEL', codes)
  return actions.password(checked_hash, new_hash)
end

function actions.rotate(next_secret)
  local current, refusal, expiry = current_secret()
  if not current or current == next_secret then
    return refusal
  elseif current == secret then
    redis.call('SET', replaced, ARGV[5] .. ':' .. attempt .. ':' .. next_secret, 'PX', REPLACED_KEPT_MS)
    return put_session(next_secret)
  end
  local at, by = replacement()
  if is_in_grace(current) then
    return 'raced', by
  elseif at and (by == attempt or tonumber(expires) < expiry) then
    -- It was served before, or arrived before the refresh that made the current secret.
    return 'replaced'
  end
  redis.call('HDEL', sessions, session)
  return 'reused'
end

-- It too has the grace, or a thief could watch for the moment at which to refresh unnoticed.
function actions.resume()
  local current, refusal = current_secret()
  return refusal or (current ~= secret and not is_in_grace(current) and 'replaced' or nil)
end

-- Told apart by the run and not the attempt: a client that reuses an id still means to log out.
function actions.logout()
  if field('userId') and field('voidedBy') ~= run then
    void_tokens()
  end
end

-- The marker stops the guest's token from registering before the gateways refuse it.
function actions.leave()
  if not field('userId') then
    redis.call('HSET', account, 'gone', 1)
    add_follow_up()
  end
end

function actions.look() end

-- A follow-up applies the account as it then is, so it stands for all that were there at that epoch.
function actions.followed(epoch)
  if (field('epoch') or '0') ~= epoch then
    return
  end
  for _, each in ipairs(follow_ups()) do
    redis.call('ZREM', messages, each)
    redis.call('ZREM', due, each:sub(1, ID_BYTES))
    redis.call('HDEL', parked, each:sub(1, ID_BYTES))
  end
  if field('gone') then
    redis.call('PEXPIRE', account, GONE_GUEST_KEPT_MS)
  end
end

local gives_tokens = {create = true, open = true, password = true, reset = true, rotate = true, resume = true}
local time = redis.call('TIME')
if action ~= 'followed' and time[1] * 1000 + time[2] / 1000 > deadline then
  return {'late'}
elseif (tonumber(field('format')) or 0) > FORMAT then
  return {'newer'}
elseif field('deleted') and action ~= 'delete' then
  return {'deleted'}
elseif gives_tokens[action] and redis.call('SISMEMBER', bans, uuid) == 1 then
  return {'banned'}
elseif is_paused(via) then
  return {'paused'}
end
-- An account that format 1 stored may have this flag in place of a follow-up.
if redis.call('HDEL', account, 'owed') == 1 then
  add_follow_up()
end
local refusal, detail = actions[action](unpack(ARGV, 14))
if refusal then
  return {refusal, detail}
end
return {'ok', tonumber(field('epoch')) or 0, #follow_ups(), field('userId'), field('name'), field('wasGuest'),
        field('gone')}
