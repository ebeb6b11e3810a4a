
-- Reserves up to `wanted` messages from the first list that has any. It gives the list's number, then each message's
-- count of earlier deliveries and its body. Run again with the same prefix, it gives the same messages.
--
-- A `hasty` take looks for the first list's lapsed leases and due messages only if that list is empty.
-- The list with the number `parking` parks its messages where it can, and gives nil for their bodies.
local prefix, wanted, lease, unix_seconds, sides = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4], ARGV[5]
local hasty, parking = ARGV[6] == '1', tonumber(ARGV[7])
local now = now_ms()
local expiry = string.format('%.0f', now + lease)

local function promote(list)
  local due = redis.call('ZRANGEBYSCORE', list.delayed, '-inf', unix_seconds, 'LIMIT', 0, 100)
  if #due == 0 then return end
  -- A key of the wrong type must fail before anything is removed.
  redis.call('LLEN', list.key)
  redis.call('ZREM', list.delayed, unpack(due))
  redis.call(list.side == 'L' and 'RPUSH' or 'LPUSH', list.key, unpack(due))
  for _ = 1, list.notify and #due or 0 do redis.call('RPUSH', list.notify, 1) end
end

local function refill(list)
  local expired = redis.call('ZRANGEBYSCORE', list.leases, '-inf', now, 'LIMIT', 0, 100)
  local parked = redis.call('ZRANGEBYSCORE', list.parked, '-inf', now, 'LIMIT', 0, 100)
  for _, token in ipairs(parked) do table.insert(expired, token) end
  -- A consumer's tokens sort in the order of taking.
  if #parked > 0 then table.sort(expired) end
  for at = #expired, 1, -1 do
    -- Nobody has seen what an earlier run of this same take reserved.
    if expired[at]:sub(1, #prefix) ~= prefix then hand_back(list, expired[at], 1) end
  end
  if list.delayed then promote(list) end
end

-- SORT is the one command that copies an item and does not return it. A full server or an ACL may refuse it.
local function park(list, token)
  if not redis.call('ZSCORE', list.parked, token) then
    local length, is_left = redis.call('LLEN', list.key), list.side == 'L'
    -- Finding a count of deliveries takes reading the body.
    if length == 0 or redis.call('EXISTS', list.counts) == 1 then return false end
    local at, place = is_left and 0 or length - 1, parking_place(list, token)
    if redis.pcall('SORT', list.key, 'BY', 'nosort', 'LIMIT', at, 1, 'STORE', place) ~= 1 then return false end
    redis.call('LTRIM', list.key, is_left and 1 or 0, is_left and -1 or -2)
    if list.notify then redis.call('LPOP', list.notify) end
  end
  redis.call('ZADD', list.parked, expiry, token)
  return true
end

-- Gives the body, false if it is parked, or nothing if the list is empty.
local function reserve(list, token, may_park)
  local body, earlier = unpack(redis.call('HMGET', list.held, token, token .. '#'))
  if body then
    redis.call('ZADD', list.leases, expiry, token)
    return body, earlier
  end
  if may_park and park(list, token) then return false end
  body = redis.call(list.side .. 'POP', list.key)
  if not body then return end
  redis.call('HSET', list.held, token, body)
  redis.call('ZADD', list.leases, expiry, token)
  if list.notify then redis.call('LPOP', list.notify) end
  local digest = redis.call('EXISTS', list.counts) == 1 and redis.sha1hex(body)
  local counts = digest and redis.call('HGET', list.counts, digest)
  if not counts then return body end
  earlier, counts = counts:match('^(%d+) (.*)$')
  redis.call('HSET', list.held, token .. '#', earlier)
  if counts == '' then redis.call('HDEL', list.counts, digest) else redis.call('HSET', list.counts, digest, counts) end
  return body, earlier
end

local function take(index, list)
  local reply, taken, bytes = { index }, 0, 0
  -- It stops early among large messages, so that the rest can be parked.
  while taken < wanted and bytes < 256 * 1024 do
    local body, earlier = reserve(list, string.format('%s%04x', prefix, taken), index == parking)
    if body == nil then break end
    taken, bytes = taken + 1, bytes + (body and #body or 0)
    reply[taken * 2], reply[taken * 2 + 1] = tonumber(earlier) or 0, body
  end
  return taken > 0 and reply
end

for index = 1, #sides do
  local list = list_at(index, sides:sub(index, index))
  local reply = hasty and index == 1 and take(index, list)
  if reply then return reply end
  refill(list)
  reply = take(index, list)
  if reply then return reply end
end
return { 0 }
