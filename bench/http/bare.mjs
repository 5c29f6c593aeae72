// The baseline: parses each body, stores nothing, and answers as a host would. Prints its port.
import { createServer } from 'node:http'

let offset = 0
const server = createServer((request, response) => {
  const chunks = []
  request.on('data', (chunk) => chunks.push(chunk))
  request.on('end', () => {
    JSON.parse(Buffer.concat(chunks).toString())
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify({ offset: offset++, count: 1, repeated: false }))
  })
})
server.listen(0, '127.0.0.1', () => console.log(server.address().port))
