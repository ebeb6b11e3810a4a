-- What the consumer's scripts share. A body is only ever moved, never decoded.
--
-- A list has seven keys: itself; its leases (a sorted set of tokens by expiry); its held messages (a hash of bodies by
-- token); the delivery counts of messages that were handed back (a hash by SHA-1); its notify list; its delayed set;
-- and the leases of its parked messages. The list's own key stands in for a notify list or delayed set that it lacks.
local function list_at(index, side)
  local at = (index - 1) * 7
  local key = KEYS[at + 1]
  return {
    key = key, side = side, leases = KEYS[at + 2], held = KEYS[at + 3], counts = KEYS[at + 4],
    notify = KEYS[at + 5] ~= key and KEYS[at + 5], delayed = KEYS[at + 6] ~= key and KEYS[at + 6], parked = KEYS[at + 7],
  }
end

-- Lua hashes every byte of a string that it is given, so a large body is parked in a list of its own, unread.
local function parking_place(list, token)
  return list.parked .. ':' .. token
end

local function now_ms()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Ends a reservation once `move` has put the body elsewhere, so that an error in it loses nothing.
-- The first write is a deletion, after which Redis lets the script finish even when it is out of memory.
local function release(list, token, move)
  local body, earlier = unpack(redis.call('HMGET', list.held, token, token .. '#'))
  local place = not body and redis.call('ZSCORE', list.parked, token) and parking_place(list, token)
  if place then body = redis.call('LINDEX', place, 0) end
  redis.call('HDEL', list.held, token .. '#')
  if body then
    move(body, tonumber(earlier) or 0)
    if place then redis.call('DEL', place) else redis.call('HDEL', list.held, token) end
  end
  redis.call('ZREM', place and list.parked or list.leases, token)
  return body and 1 or 0
end

-- Puts a held message back where it is the next to be taken. Identical messages stack their counts.
local function hand_back(list, token, deliveries)
  return release(list, token, function(body, earlier)
    redis.call(list.side .. 'PUSH', list.key, body)
    if list.notify then redis.call('RPUSH', list.notify, 1) end
    if earlier + deliveries > 0 then
      local digest = redis.sha1hex(body)
      local others = redis.call('HGET', list.counts, digest) or ''
      redis.call('HSET', list.counts, digest, (earlier + deliveries) .. ' ' .. others)
      redis.call('EXPIRE', list.counts, 7 * 86400)
    end
  end)
end
