-- Deletes what waits in a list and its delayed set, and gives how much that was. Held messages stay.
local key, counts, notify, delayed = KEYS[1], KEYS[4], KEYS[5], KEYS[6]
local count = redis.call('LLEN', key) + (delayed ~= key and redis.call('ZCARD', delayed) or 0)
redis.call('DEL', key, counts, notify, delayed)
return count
