// With many keys most of a record's time is spent waiting for its state to come from memory: see bench/wordcount.ts.
// Each loop here is a few instructions long, so that the processor has many such reads under way at once.
import type { Codes } from '../../records/batch/numbers.js'
import type { Cell } from './cell.js'

export const PREFETCH_ROWS = 256
/** Codes are given in the order in which keys first come, so the lowest are those of keys that stay in the cache. */
const HOT_CODES = 1024

const coldCodes = new Int32Array(PREFETCH_ROWS + 1)

/** Reads the states of the rows from `first` on. Keep what it gives, or the compiler drops the reads. */
export function prefetch(cells: (Cell | undefined)[], codes: Codes, rows: Int32Array, first: number): number {
  let cold = 0
  for (let index = first, end = Math.min(first + PREFETCH_ROWS, rows.length); index < end; index++) {
    const code = codes[rows[index]!]!
    coldCodes[cold] = code
    // With no branch, which would often be guessed wrong.
    cold += (HOT_CODES - 1 - code) >>> 31
  }
  let seen = 0
  for (let index = 0; index < cold; index++) if (cells[coldCodes[index]!] !== undefined) seen++
  for (let index = 0; index < cold; index++) if (cells[coldCodes[index]!]?.size === 'flat') seen++
  for (let index = 0; index < cold; index++) if (typeof cells[coldCodes[index]!]?.state === 'object') seen++
  return seen
}
