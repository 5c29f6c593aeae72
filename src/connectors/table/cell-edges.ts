// Hot, as plain-rows.ts is. Looking at four bytes at once is twice as fast as a loop over bytes.
import { LF } from '../read/cursor.js'

const STRIDE_BYTES = 32
const EACH_BYTE = 0x01010101
const LOW_BITS = 0x7f7f7f7f
const LINE_BREAKS = LF * EACH_BYTE
/** Multiplying by it gathers the lowest bit of each byte into the highest four. */
const GATHER = 0x10204080

/** Puts -1 into `edges`, and then the place of each delimiter and LF. */
export function findEdges(bytes: Buffer, delimiter: number, edges: Int32Array): { cells: number; lines: number } {
  const { length } = bytes
  const view = new DataView(bytes.buffer, bytes.byteOffset, length)
  const delimiters = Math.imul(delimiter, EACH_BYTE)
  let cells = 0
  let lines = 0
  let at = 0
  edges[0] = -1
  for (; at + STRIDE_BYTES <= length; at += STRIDE_BYTES) {
    /** A bit for each byte that ends a cell. */
    let ends = 0
    /** A count in each byte. */
    let breaks = 0
    for (let offset = 0; offset < STRIDE_BYTES; offset += 4) {
      const word = view.getInt32(at + offset, true)
      const lineBreaks = zeroBytesIn(word ^ LINE_BREAKS)
      breaks = (breaks + lineBreaks) | 0
      ends |= (Math.imul(lineBreaks | zeroBytesIn(word ^ delimiters), GATHER) >>> 28) << offset
    }
    lines += Math.imul(breaks, EACH_BYTE) >>> 24
    while (ends !== 0) {
      const lowest = ends & (-ends | 0)
      edges[++cells] = at + 31 - Math.clz32(lowest)
      ends ^= lowest
    }
  }
  for (; at < length; at++) {
    if (bytes[at] === LF) lines++
    if (bytes[at] === LF || bytes[at] === delimiter) edges[++cells] = at
  }
  return { cells, lines }
}

/** 1 in each byte that is zero, and 0 in the others. */
function zeroBytesIn(word: number): number {
  return (~(((word & LOW_BITS) + LOW_BITS) | word) >>> 7) & EACH_BYTE
}
