import { isUtf8 } from 'node:buffer'
import { setImmediate } from 'node:timers/promises'
import { CHUNK_BYTES } from '../connectors/read/input.js'
import { readRecords } from '../connectors/read-file.js'
import { isScanned, type RecordList } from '../records/batch/scanned.js'
import { isPlainObject } from '../records/record.js'
import { parse } from '../records/text.js'
import { Refusal } from './refusal.js'

const NAME = 'the body'
const FIRST_LINE = [[1]]
/** Each may be held as an object until its commit, which for a tiny one is many times its text. */
const RECORDS_MAX = 200_000

export interface Posted {
  lists: RecordList[]
  /** For each list, the lines on which its records start. */
  lines: number[][]
}

export function badLine(line: number, fact: string): Refusal {
  return new Refusal(400, `Nothing was written. ${fact}`, { line })
}

/** One object, an array of them, or one after another. It gives a promise unless the body is one small record. */
export function recordsIn(body: Buffer, isLines: boolean): Posted | Promise<Posted> {
  // Hot: bench/http. Whatever is not plainly one record is left to the reader, which can say what is wrong.
  if (body.length < CHUNK_BYTES && body[0] === 0x7b && !body.subarray(0, -1).includes(0x0a) && isUtf8(body)) {
    try {
      const record: unknown = parse(body.toString())
      if (isPlainObject(record)) return { lists: [[record]], lines: FIRST_LINE }
    } catch {}
  }
  return read(body, isLines ? 'ndjson' : 'json')
}

async function read(body: Buffer, format: 'ndjson' | 'json'): Promise<Posted> {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let at = 0; at < body.length; at += CHUNK_BYTES) {
      // The host's commits and heartbeats share this thread.
      if (at > 0 && at % (4 * CHUNK_BYTES) === 0) await setImmediate()
      yield body.subarray(at, at + CHUNK_BYTES)
    }
  }
  const posted: Posted = { lists: [], lines: [] }
  let count = 0
  for await (const { list, lines, dead } of readRecords({ stream: chunks(), name: NAME }, { format })) {
    const [first] = dead
    if (first) {
      const fact = (first.error as Error).message
        .replace(`"${NAME}"`, NAME)
        .replace("with the format 'json'", 'as application/json')
      throw badLine(first.line, fact)
    }
    count += list.length
    if (count > RECORDS_MAX)
      throw new Refusal(413, `Nothing was written. A body may have ${RECORDS_MAX} records: split it.`)
    posted.lists.push(isScanned(list) ? list.copy() : list)
    posted.lines.push(lines)
  }
  return posted
}
