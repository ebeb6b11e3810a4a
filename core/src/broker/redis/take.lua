
-- Reserves up to `wanted` messages from the first list that has any. It gives the list's number, then each message's
-- count of earlier deliveries and its body. Run again with the same prefix, it gives the same messages.
--
-- A `hasty` take looks for the first list's lapsed leases and due messages only if that list is empty.
local prefix, wanted, lease, unix_seconds, sides = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4], ARGV[5]
local hasty = ARGV[6] == '1'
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
  for at = #expired, 1, -1 do
    -- Nobody has seen what an earlier run of this same take reserved.
    if expired[at]:sub(1, #prefix) ~= prefix then hand_back(list, expired[at], 1) end
  end
  if list.delayed then promote(list) end
end

local function reserve(list, token)
  local body, earlier = unpack(redis.call('HMGET', list.held, token, token .. '#'))
  if body then
    redis.call('ZADD', list.leases, expiry, token)
    return body, earlier
  end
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
  while taken < wanted and bytes < 4194304 do
    local body, earlier = reserve(list, string.format('%s%04x', prefix, taken))
    if not body then break end
    taken, bytes = taken + 1, bytes + #body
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
