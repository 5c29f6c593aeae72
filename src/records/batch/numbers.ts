import type { ByteReader, ByteWriter } from '../bytes.js'

export type Numbers = Int32Array | Float64Array

export interface NumberRange {
  min: number
  max: number
}

const FLOATS = 8
const WIDTHS = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array } as const

function widthFor(span: number): 0 | 1 | 2 | 4 | 8 {
  return span === 0 ? 0 : span < 2 ** 8 ? 1 : span < 2 ** 16 ? 2 : span < 2 ** 32 ? 4 : FLOATS
}

/** Whole numbers go as their distance from the least, in as few bytes as that takes. Gives no range with a NaN. */
export function writeNumbers(writer: ByteWriter, values: Float64Array): NumberRange | undefined {
  let min = Number.POSITIVE_INFINITY
  let max = Number.NEGATIVE_INFINITY
  let whole = true
  let ordered = true
  for (let index = 0; index < values.length; index++) {
    const value = values[index]!
    if (value < min) min = value
    if (value > max) max = value
    if (Math.floor(value) !== value || (value === 0 && 1 / value < 0)) {
      whole = false
      if (Number.isNaN(value)) ordered = false
    }
  }
  const width = whole && Number.isSafeInteger(min) && Number.isSafeInteger(max) ? widthFor(max - min) : FLOATS
  writer.byte(width)
  if (width === FLOATS) writer.raw(values)
  else {
    writer.float(min)
    if (width > 0) {
      const distances = new Uint32Array(values.length)
      for (let index = 0; index < values.length; index++) distances[index] = values[index]! - min
      writer.raw(width === 4 ? distances : new WIDTHS[width as 1 | 2](distances))
    }
  }
  return ordered ? { min, max } : undefined
}

/** The same stored form, for values known to lie from 0 to `max`. */
export function writeIndexes(writer: ByteWriter, values: Int32Array, max: number): void {
  const width = widthFor(max)
  writer.byte(width)
  writer.float(0)
  if (width > 0) writer.raw(width === 4 ? values : new WIDTHS[width as 1 | 2](values))
}

export function readNumbers(reader: ByteReader, count: number): Numbers {
  const width = reader.byte() as 0 | 1 | 2 | 4 | 8
  if (width === FLOATS) return new Float64Array(reader.aligned(count * 8))
  const min = reader.float()
  const small = min >= -(2 ** 31) && min + 2 ** (8 * width) <= 2 ** 31
  const values = small ? new Int32Array(count) : new Float64Array(count)
  if (width === 0) return min === 0 ? values : values.fill(min)
  values.set(new WIDTHS[width](reader.aligned(count * width)))
  if (min !== 0) for (let index = 0; index < count; index++) values[index]! += min
  return values
}

export function readIndexes(reader: ByteReader, count: number): Int32Array {
  const values = readNumbers(reader, count)
  return values instanceof Int32Array ? values : new Int32Array(values)
}

export function grown<T extends Numbers>(values: T): T {
  const larger = new (values.constructor as new (length: number) => T)(Math.max(16, values.length * 4))
  larger.set(values)
  return larger
}
