import { fileURLToPath } from 'node:url'
import { defineModule, defineStream, defineWindow, fileSource } from 'watershed-streams'

interface Request {
  client: string
  at: string
  status: number
}

/** How Apache's common and combined formats begin. */
const LINE = /^(\S+) \S+ \S+ \[([^\]]+)\] "(?:[^"\\]|\\.)*" (\d{3}) /
const SESSION_GAP_MS = 30 * 60_000

const requests = defineStream<Request>({ name: 'requests' })

export const read = fileSource({
  name: 'read-log',
  args: { input: fileURLToPath(new URL('access.txt', import.meta.url)) },
  path: (args) => args.input,
  format: 'lines',
  output: 'lines',
})

export const parse = defineModule({
  name: 'parse',
  input: 'lines',
  output: requests,
  time: { field: 'at', format: 'dd/MMM/yyyy:HH:mm:ss ZZZ' },
  process({ line }, { emit }) {
    const [, client, at, status] = LINE.exec(line) ?? []
    if (!client || !at) throw new Error("The line is not in Apache's common or combined log format.")
    emit({ client, at, status: Number(status) })
  },
})

export const sessions = defineWindow({
  name: 'find-sessions',
  input: { stream: requests, key: 'client' },
  output: 'sessions',
  window: { gap: SESSION_GAP_MS },
  initial: () => 0,
  add: (count) => count + 1,
  merge: (earlier, later) => earlier + later,
  result(count, { key, start, end, emit }) {
    emit({ client: key, start: new Date(start), seconds: (end - SESSION_GAP_MS - start) / 1000, requests: count })
  },
})

export const errorRates = defineWindow({
  name: 'rate-errors',
  input: requests,
  output: 'error-rates',
  window: { size: '1m' },
  initial: () => ({ requests: 0, errors: 0 }),
  add: ({ requests, errors }, { status }) => ({ requests: requests + 1, errors: errors + Number(status >= 400) }),
  result({ requests, errors }, { start, emit }) {
    emit({ minute: new Date(start), requests, errors, rate: errors / requests })
  },
})
