import { lineError } from '../../../connectors/read/batch.js'
import { type Cursor, LF } from '../../../connectors/read/cursor.js'
import { consumeLines, takeOrPeekLines } from '../../../connectors/read/line-blocks.js'

const OPEN_OBJECT = 0x7b

/** Counts the lines of NDJSON that are not blank, a block at a time. One that holds no object fails when it is read. */
export async function* countLines(cursor: Cursor): AsyncGenerator<number> {
  for (;;) {
    const block = await takeOrPeekLines(cursor, countObjectLines)
    if (block === undefined) return
    if (typeof block === 'number') {
      yield block
      continue
    }
    for (const [index, fault] of block.faults ?? []) throw lineError(cursor.name, block.firstLine + index, fault)
    consumeLines(cursor, block)
    yield block.lines.filter((line) => line.trim() !== '').length
  }
}

function countObjectLines(bytes: Buffer): { taken: number; lineCount: number } | undefined {
  let lineCount = 0
  for (let start = 0; start < bytes.length; start = bytes.indexOf(LF, start) + 1, lineCount++) {
    if (bytes[start] !== OPEN_OBJECT) return undefined
  }
  return { taken: lineCount, lineCount }
}
