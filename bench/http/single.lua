-- For wrk: numbered records, one to a request. Arguments: the token, and "keyed" for an Idempotency-Key on each.
local n, head, keyed = 0, "", false

function init(args)
  keyed = args[2] == "keyed"
  head = "POST " .. wrk.path .. " HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    .. "Authorization: Bearer " .. args[1] .. "\r\n"
end

function request()
  n = n + 1
  local body = '{"n":' .. n .. ',"user":"user-' .. n % 1000 .. '","page":"/products/' .. n % 97 .. '","seen":true}'
  local key = keyed and "Idempotency-Key: key-" .. n .. "\r\n" or ""
  return head .. key .. "Content-Length: " .. #body .. "\r\n\r\n" .. body
end

function done(summary, latency)
  local e = summary.errors
  print(string.format('{"answered":%d,"seconds":%f,"failed":%d,"p99Ms":%f}', summary.requests, summary.duration / 1e6,
    e.connect + e.read + e.write + e.status + e.timeout, latency:percentile(99) / 1000))
end
