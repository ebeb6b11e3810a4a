
-- Extends the leases that have not been taken back.
local expiry = now_ms() + ARGV[1]
for at = 2, #ARGV do redis.call('ZADD', KEYS[1], 'XX', expiry, ARGV[at]) end
return 0
