import type { InputOptions } from '../../define/types.js'
import { didYouMean, ValueError } from '../../model/errors.js'
import { SLOT_COUNT, type Slot } from '../../model/slots.js'
import type { Codes } from '../../records/batch/numbers.js'
import type { Batch } from '../../records/batch/reader.js'
import { deepCopy } from '../../records/copy.js'
import { idOf, type KeyId, slotOf } from '../../records/key.js'
import { KeyCodes, UNKNOWN } from './key-codes.js'

type KeyOption = NonNullable<InputOptions['key']>
type ValueReader = (row: number) => unknown

/** In place of a slot, where a record has no key. */
export const NO_SLOT = -1

/** The keys of a batch. Rows with one key mostly share a code, so its slot and state are looked up once. */
export class RowKeys {
  /** By row. Set for the rows that were asked for. */
  readonly codes: Codes
  /** By code: the key, or with `NO_SLOT` why there is none. An object for each would outlive many collections. */
  readonly keys: unknown[] = []
  readonly ids: KeyId[] = []
  readonly slots: Slot[] = []

  constructor(batch: Batch, key: KeyOption, rows: Int32Array) {
    const dictionary = typeof key === 'string' ? batch.dictionary(key) : undefined
    this.codes = dictionary?.codes ?? (batch.rows <= 2 ** 16 ? new Uint16Array(batch.rows) : new Int32Array(batch.rows))
    if (dictionary) for (let code = 0; code < dictionary.size; code++) this.add(dictionary.stringOf(code))
    else if (typeof key === 'function') this.byFunction(key, batch, rows)
    else this.byPaths(typeof key === 'string' ? [key] : key, typeof key !== 'string', batch, rows)
  }

  /** The codes of all sound keys. */
  codesBySlot(): Int32Array {
    const { slots } = this
    const starts = new Int32Array(SLOT_COUNT + 1)
    for (const slot of slots) if (slot !== NO_SLOT) starts[slot + 1]!++
    for (let slot = 1; slot <= SLOT_COUNT; slot++) starts[slot]! += starts[slot - 1]!
    const codes = new Int32Array(starts[SLOT_COUNT]!)
    for (let code = 0; code < slots.length; code++) if (slots[code] !== NO_SLOT) codes[starts[slots[code]!]!++] = code
    return codes
  }

  private add(key: unknown): number {
    try {
      const id = idOf(key)
      return this.push(key, id, slotOf(id))
    } catch (error) {
      return this.push(error, null, NO_SLOT)
    }
  }

  private push(key: unknown, id: KeyId, slot: Slot): number {
    this.keys.push(key)
    this.ids.push(id)
    return this.slots.push(slot) - 1
  }

  private byFunction(keyOf: Extract<KeyOption, CallableFunction>, batch: Batch, rows: Int32Array): void {
    const read = batch.records()
    const [tuples, singles] = [new KeyCodes(), new KeyCodes()]
    const single: unknown[] = [undefined]
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index]!
      try {
        const key = keyOf(read(row))
        if (key === undefined) throw new ValueError('The key function gave undefined for this record.')
        const isTuple = Array.isArray(key)
        single[0] = key
        const parts = isTuple ? key : single
        const known = isTuple ? tuples : singles
        // The function may give the same object each time, with other contents.
        if (!arePrimitive(parts)) this.codes[row] = this.add(deepCopy(key))
        else {
          const code = known.find(parts)
          this.codes[row] = code === UNKNOWN ? known.remember(this.add(deepCopy(key))) : code
        }
      } catch (error) {
        this.codes[row] = this.push(error, null, NO_SLOT)
      }
    }
  }

  private byPaths(paths: readonly string[], asArray: boolean, batch: Batch, rows: Int32Array): void {
    const readers = paths.map((path) => pathReader(batch, path))
    const parts: unknown[] = readers.map(() => undefined)
    const known = new KeyCodes()
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index]!
      for (let part = 0; part < parts.length; part++) parts[part] = readers[part]!(row)
      let code = known.find(parts)
      if (code === UNKNOWN) {
        const missing = parts.indexOf(undefined)
        code =
          missing < 0
            ? this.add(asArray ? [...parts] : parts[0])
            : this.push(noKey(paths[missing]!, Object.keys(batch.records()(row))), null, NO_SLOT)
        known.remember(code)
      }
      this.codes[row] = code
    }
  }
}

function arePrimitive(values: readonly unknown[]): boolean {
  for (let index = 0; index < values.length; index++)
    if (typeof values[index] === 'object' && values[index] !== null) return false
  return true
}

function noKey(path: string, fields: string[]): ValueError {
  const hint = didYouMean(path, fields) || ' Filter such records out, or give them one.'
  return new ValueError(`The record has no "${path}", which is its key.${hint}`)
}

/** A field whose own name holds the dots, as a CSV column's may, comes first. */
function pathReader(batch: Batch, path: string): ValueReader {
  const literal = batch.values(path)
  const [first, ...rest] = path.split('.')
  if (rest.length === 0) return literal
  const outer = batch.values(first!)
  return (row) => {
    let value = literal(row)
    if (value !== undefined) return value
    value = outer(row)
    for (const name of rest) {
      if (typeof value !== 'object' || value === null || !Object.hasOwn(value, name)) return undefined
      value = (value as Record<string, unknown>)[name]
    }
    return value
  }
}
