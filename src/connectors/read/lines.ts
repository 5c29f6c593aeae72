import { Batch } from './batch.js'
import type { Cursor } from './cursor.js'
import { consumeLines, peekLines, withoutCr } from './line-blocks.js'

/** The formats that have one record on each line. */
export async function* readLines(cursor: Cursor, format: 'ndjson' | 'lines'): AsyncGenerator<Batch> {
  for (let block = await peekLines(cursor); block !== undefined; block = await peekLines(cursor)) {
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
    yield batch
  }
}
