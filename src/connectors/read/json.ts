import { limits } from '../../model/limits.js'
import { Batch, type Fault, faultIn, oversize } from './batch.js'
import { type Cursor, LF } from './cursor.js'
import { CHUNK_BYTES } from './input.js'
import { CLOSE_ARRAY, COMMA, JsonValueEnd, OPEN_ARRAY, SPACE } from './json-value-end.js'

/** What lies between two values. */
interface Gap {
  bytes: number
  lineBreaks: number
  /** Spaces at the start of its last line. */
  indent: number
  inArray: boolean
}

/**
 * Reads an array of records, or records one after another. The cursor stops after the last record and before
 * the closing bracket, so an array that has since been extended is read on.
 */
export async function* readJson(cursor: Cursor): AsyncGenerator<Batch> {
  let batch = new Batch(cursor.name)
  let yieldedAt = cursor.place.bytes
  for (;;) {
    const gap = gapAt(cursor)
    const hasValue = gap.bytes < cursor.window.length
    if (!hasValue && cursor.ended) {
      if (gap.inArray && cursor.place.array !== 'reported') {
        const fact = 'is the last, but the array has no closing "]". The file may have been cut short.'
        batch.refuse({ found: '', fact }, cursor.place.line)
        skip(cursor, gap)
        cursor.place.array = 'reported'
      }
      yield batch
      return
    }
    if (hasValue || gap.bytes > CHUNK_BYTES) skip(cursor, gap)
    if (hasValue) await readValue(cursor, batch, gap.indent)
    else await cursor.fill()
    if (cursor.place.bytes - yieldedAt >= CHUNK_BYTES) {
      yield batch
      batch = new Batch(cursor.name)
      yieldedAt = cursor.place.bytes
    }
  }
}

function gapAt({ window, place }: Cursor): Gap {
  const gap = { bytes: 0, lineBreaks: 0, indent: 0, inArray: place.array !== undefined }
  for (; gap.bytes < window.length; gap.bytes++) {
    const byte = window[gap.bytes]!
    if (byte === LF) {
      gap.lineBreaks++
      gap.indent = 0
    } else if (byte <= SPACE) gap.indent++
    else if (byte === (gap.inArray ? CLOSE_ARRAY : OPEN_ARRAY)) gap.inArray = !gap.inArray
    else if (byte !== COMMA) break
  }
  return gap
}

function skip(cursor: Cursor, gap: Gap): void {
  cursor.consume(gap.bytes, gap.lineBreaks)
  cursor.place.array = gap.inArray ? 'open' : undefined
}

async function readValue(cursor: Cursor, batch: Batch, indent: number): Promise<void> {
  const value = new JsonValueEnd(indent)
  let fault: Fault | undefined
  let end = value.find(cursor.window, 0)
  while (end === -1 && !cursor.ended) {
    if (cursor.window.length > limits.recordBytesMax) fault ??= oversize(cursor.window)
    if (fault !== undefined) cursor.consume(cursor.window.length, 0)
    const searched = cursor.window.length
    await cursor.fill()
    end = value.find(cursor.window, searched)
  }
  const bytes = end === -1 ? cursor.window : cursor.window.subarray(0, end)
  fault ??= faultIn(bytes)
  if (fault === undefined) batch.addJson(bytes.toString(), cursor.place.line)
  else batch.refuse(fault, cursor.place.line)
  cursor.consume(bytes.length, value.lineBreaks)
  cursor.place.openValue = end === -1
  // The dead letter of a value that ran into the end of the file stands for the missing bracket too.
  if (end === -1 && cursor.place.array !== undefined) cursor.place.array = 'reported'
}
