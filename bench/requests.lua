-- For wrk: sends the requests in a file, at random. Each line has a path, and for a POST a tab and its JSON.
local requests = {}

function init(args)
  wrk.headers["Content-Type"] = "application/json"
  for line in io.lines(args[1]) do
    local path, body = line:match("^([^\t]*)\t(.+)$")
    requests[#requests + 1] = body and wrk.format("POST", path, nil, body) or wrk.format("GET", line)
  end
  math.randomseed(os.time())
end

function request()
  return requests[math.random(#requests)]
end
