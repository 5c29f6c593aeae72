import { appendFileSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import { benchPath, CACHE } from '../contenders.js'
import { Digest } from './digest.js'
import { eventsUpTo } from './events.js'
import { type Query, REFERENCE } from './reference.js'

function* chunksOf(records: Iterable<object>): Generator<Buffer> {
  let text = ''
  for (const record of records) {
    text += `${JSON.stringify(record)}\n`
    if (text.length < 65_536) continue
    yield Buffer.from(text)
    text = ''
  }
  yield Buffer.from(text)
}

/** The file's name holds a checksum of the code that makes it, so that it is never stale. */
function cached(name: string, sources: string[], make: (path: string) => void): string {
  const version = sources.reduce((sum, source) => crc32(readFileSync(benchPath('nexmark', source)), sum), 0)
  const path = join(CACHE, `nexmark-${version.toString(16)}-${name}`)
  if (!existsSync(path)) {
    rmSync(`${path}.part`, { force: true })
    make(`${path}.part`)
    renameSync(`${path}.part`, path)
  }
  return path
}

export function inputOf(events: number): string {
  return cached(`${events}.ndjson`, ['events.ts'], (path) => {
    for (const chunk of chunksOf(eventsUpTo(events))) appendFileSync(path, chunk)
  })
}

export function expectedOf(query: Query, events: number): string {
  const path = cached(`${events}-${query}.txt`, ['events.ts', 'reference.ts', 'digest.ts'], (path) => {
    const digest = new Digest()
    for (const chunk of chunksOf(REFERENCE[query](eventsUpTo(events)))) digest.add(chunk)
    writeFileSync(path, String(digest))
  })
  return readFileSync(path, 'utf8')
}
