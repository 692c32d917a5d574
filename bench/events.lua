-- For wrk: batches of 1,000 events with random ids and shoppers, on products read from a file.
-- Arguments: the file of product ids, the time to put on the events, and milliseconds between requests.
local threads = 0

function setup(thread)
  threads = threads + 1
  thread:set("number", threads)
end

local ID, BATCH, BATCHES = "@@@@@@@@@@@@", 1000, 400
local KINDS = { "view", "view", "view", "view", "view", "view", "view", "like", "cart", "order" }
local GENDERS = { "female", "male", "other" }
local templates, sent = {}, 0

function init(args)
  local products = {}
  for id in io.lines(args[1]) do
    products[#products + 1] = id
  end
  math.randomseed(os.time() * 100 + number)
  -- Making events takes longer than storing them, so batches are made once and get fresh ids.
  for batch = 1, BATCHES do
    local events = {}
    for event = 1, BATCH do
      local kind = KINDS[math.random(#KINDS)]
      events[event] = string.format(
        '{"event_id":"%s-%08x-%04x","type":"%s","product_id":"%s","timestamp":"%s","user_id":"%s%d","gender":"%s","age":%d%s}',
        ID, math.random(0, 2 ^ 31 - 1), event, kind, products[math.random(#products)], args[2],
        -- Three in ten come back again and again, and the others are new each time.
        math.random(10) <= 3 and "u" or ID, math.random(1000000), GENDERS[math.random(3)], math.random(10, 69),
        kind == "order" and string.format(',"price":%d,"quantity":1', math.random(1000, 90000)) or ""
      )
    end
    local parts, text, from = {}, wrk.format("POST", nil, nil, "[" .. table.concat(events, ",") .. "]"), 1
    for at in text:gmatch("()" .. ID) do
      parts[#parts + 1], from = text:sub(from, at - 1), at + #ID
    end
    parts[#parts + 1] = text:sub(from)
    templates[batch] = parts
  end
  local pause = tonumber(args[3])
  if pause > 0 then
    delay = function()
      return pause
    end
  end
end

function request()
  sent = sent + 1
  local fresh = string.format("%06x%06x", math.random(0, 2 ^ 24 - 1), sent)
  return table.concat(templates[sent % BATCHES + 1], fresh)
end
