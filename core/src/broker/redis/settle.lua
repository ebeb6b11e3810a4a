
-- Ends one reservation, and gives 0 if it had already lapsed. It hands the message back, adding to its count of
-- deliveries; or moves it to the eighth key; or runs, for each further key, a command given as name, score and body.
local token, side, action = ARGV[1], ARGV[2], ARGV[3]
local list = list_at(1, side)
if action == 'back' then return hand_back(list, token, tonumber(ARGV[4])) end
return release(list, token, function(body)
  if action == 'move' then return redis.call(side == 'L' and 'RPUSH' or 'LPUSH', KEYS[8], body) end
  for at = 8, #KEYS do
    local command, score, value = unpack(ARGV, at * 3 - 20, at * 3 - 18)
    if score == '' then redis.call(command, KEYS[at], value) else redis.call(command, KEYS[at], score, value) end
  end
end)
