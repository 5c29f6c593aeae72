import { isAscii, isUtf8 } from 'node:buffer'
import { limits } from '../../model/limits.js'
import { Batch } from './batch.js'
import { type Cursor, LF } from './cursor.js'
import { type FlatReader, flatReaderLike, Scanner } from './flat-lines.js'
import { consumeLines, peekLines, withoutCr } from './line-blocks.js'

/** A new shape costs a compilation, so a file whose shape keeps changing is soon left to JSON.parse. */
const SHAPES_MAX = 8

/** The formats that have one record on each line. */
export async function* readLines(cursor: Cursor, format: 'ndjson' | 'lines'): AsyncGenerator<Batch> {
  let flat: FlatReader | undefined
  let shapesLeft = format === 'ndjson' ? SHAPES_MAX : 0
  for (;;) {
    const quick = flat && (await readFlatLines(cursor, flat))
    if (quick) {
      if (quick.misses > quick.batch.records.length / 2) flat = undefined
      yield quick.batch
      continue
    }
    const block = await peekLines(cursor)
    if (block === undefined) return
    const { lines, firstLine, faults } = block
    const batch = new Batch(cursor.name)
    for (let index = 0; index < lines.length; index++) {
      const text = lines[index]!
      const fault = faults?.get(index)
      if (fault !== undefined) batch.refuse(fault, firstLine + index)
      else if (format === 'lines') batch.add({ line: withoutCr(text) }, firstLine + index)
      else if (text !== '' && text !== '\r') batch.addJson(withoutCr(text), firstLine + index)
    }
    consumeLines(cursor, block)
    if (!flat && shapesLeft > 0 && batch.records.length > 1 && cursor.place.lineBreak === LF) {
      shapesLeft--
      flat = flatReaderLike(batch.records.at(-1)!, lines[batch.lines.at(-1)! - firstLine]!)
    }
    yield batch
  }
}

/** The whole lines of the next chunk; undefined, with nothing consumed, if there is anything unusual about it. */
async function readFlatLines(cursor: Cursor, read: FlatReader): Promise<{ batch: Batch; misses: number } | undefined> {
  if (!cursor.ended && !cursor.window.includes(LF)) await cursor.fill()
  const bytes = cursor.window.subarray(0, cursor.window.lastIndexOf(LF) + 1)
  const ascii = isAscii(bytes)
  if (bytes.length === 0 || bytes.length > limits.recordBytesMax || !(ascii || isUtf8(bytes))) return undefined
  const scanner = new Scanner(bytes, ascii ? bytes.toString('latin1') : undefined)
  const batch = new Batch(cursor.name)
  const { lines, misses } = scan(scanner, read, batch, cursor.place.line)
  cursor.consume(bytes.length, lines)
  return { batch, misses }
}

function scan(scanner: Scanner, read: FlatReader, batch: Batch, firstLine: number): { lines: number; misses: number } {
  const { bytes } = scanner
  let lines = 0
  let misses = 0
  for (let start = 0; start < bytes.length; start = scanner.at, lines++) {
    const record = read(scanner)
    if (record !== undefined) batch.add(record, firstLine + lines)
    else {
      misses++
      scanner.at = bytes.indexOf(LF, start) + 1
      const text = withoutCr(bytes.toString('utf8', start, scanner.at - 1))
      if (text !== '') batch.addJson(text, firstLine + lines)
    }
  }
  return { lines, misses }
}
