import { Batch } from './batch.js'
import type { Cursor } from './cursor.js'
import { consumeLines, type LineBlock, takeOrPeekLines, withoutCr } from './line-blocks.js'
import { LineScanner } from './line-scanner.js'

/** The formats that have one record on each line. */
export async function* readLines(cursor: Cursor, format: 'ndjson' | 'lines'): AsyncGenerator<Batch> {
  const scanner = format === 'ndjson' ? new LineScanner() : undefined
  for (;;) {
    const block = await takeOrPeekLines(cursor, (bytes) => scanner?.scan(bytes, cursor.name, cursor.place.line))
    if (block === undefined) return
    if (block instanceof Batch) yield block
    else {
      consumeLines(cursor, block)
      yield batchOf(block, cursor.name, format)
    }
  }
}

function batchOf({ lines, firstLine, faults }: LineBlock, file: string, format: 'ndjson' | 'lines'): Batch {
  const batch = new Batch(file)
  for (let index = 0; index < lines.length; index++) {
    const text = lines[index]!
    const fault = faults?.get(index)
    if (fault !== undefined) batch.refuse(fault, firstLine + index)
    else if (format === 'lines') batch.add({ line: withoutCr(text) }, firstLine + index)
    else if (text !== '' && text !== '\r') batch.addJson(withoutCr(text), firstLine + index)
  }
  return batch
}
