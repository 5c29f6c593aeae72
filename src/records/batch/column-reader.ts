import { ByteReader } from '../bytes.js'
import { readValue } from '../value.js'
import { BOOLEAN, DATE, NULL, NUMBER, STRING } from './format.js'
import { type Numbers, readIndexes, readNumbers } from './numbers.js'
import { StringColumn } from './strings.js'

/** Gives a fresh value each time, so that no reader can change what another sees. */
export interface Column {
  at(row: number): unknown
}

class NumberColumn implements Column {
  constructor(private readonly values: Numbers) {}

  at(row: number): number {
    return this.values[row]!
  }
}

export function openColumn(type: number, bytes: Uint8Array, rows: number): Column {
  if (type === NULL) return { at: () => null }
  const reader = new ByteReader(bytes)
  if (type === STRING) return new StringColumn(reader, rows)
  if (type === NUMBER) return new NumberColumn(readNumbers(reader, rows))
  if (type === BOOLEAN || type === DATE) {
    const values = readNumbers(reader, rows)
    return type === DATE ? { at: (row) => new Date(values[row]!) } : { at: (row) => values[row] === 1 }
  }
  const ends = readIndexes(reader, rows)
  const start = reader.at
  return {
    at(row) {
      reader.at = start + (row === 0 ? 0 : ends[row - 1]!)
      return readValue(reader)
    },
  }
}
