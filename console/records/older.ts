import type { RecordWithMeta } from '../../src/client/types.js'
import { parse } from '../../src/remote/index.js'
import { type Api, pathOf } from '../live/api.js'
import { searchOf } from '../route.js'

export interface Page {
  stream: string
  filter: string
  /** The offset of a record that matches, and that of the oldest record that is kept. */
  before: number
  floor: number
  count: number
  signal: AbortSignal
}

/** The last matching records before one, oldest first. Streams are read forwards, so it looks back in growing windows. */
export async function olderRecords(api: Api, page: Page): Promise<RecordWithMeta[]> {
  const { stream, filter, before, floor, count, signal } = page
  const path = pathOf('streams', stream)
  // An event's id is an offset, and then how often the stream has been emptied.
  const { headers } = await api.request(`${path}?limit=0`, { signal })
  const clears = headers.get('watershed-after')?.replace(/^-?\d+/, '') ?? ''
  let found: RecordWithMeta[] = []
  for (let end = before, window = count; end > floor && found.length < count; end -= window, window *= 2) {
    const start = Math.max(floor, end - window)
    const query = { filter, meta: 'true', after: `${start - 1}${clears}`, limit: end - start }
    const response = await api.request(path + searchOf(query), { signal })
    found = [...(await lastBefore(response, end, count)), ...found]
  }
  return found.slice(-count)
}

async function lastBefore(response: Response, end: number, count: number): Promise<RecordWithMeta[]> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader()
  let [records, rest]: [RecordWithMeta[], string] = [[], '']
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split('\n')
    lines[0] = rest + lines[0]
    rest = lines.pop()!
    const read = lines.map((line) => parse(line) as RecordWithMeta)
    records = [...records, ...read.filter(({ offset }) => offset < end)].slice(-count)
    if (read.some(({ offset }) => offset >= end)) break
  }
  await reader.cancel()
  return records
}
