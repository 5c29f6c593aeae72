// Finding the way in BSON without decoding it. The server has checked the bytes.
import { BSON } from 'mongodb'
import { EXACT } from '../../../connectors/mongodb/values.js'

const { BSONType } = BSON

/** A field of the document at some offset: its type is at `start`, and then come its name and its value. */
export interface Element {
  name: string
  start: number
  value: number
  end: number
}

export function int32At(bytes: Buffer, at: number): number {
  return bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24)
}

export function afterName(bytes: Buffer, at: number): number {
  while (bytes[at] !== 0) at++
  return at + 1
}

export function afterValue(bytes: Buffer, type: number, at: number): number {
  switch (type) {
    case BSONType.int:
      return at + 4
    case BSONType.objectId:
      return at + 12
    case BSONType.double:
    case BSONType.date:
    case BSONType.timestamp:
    case BSONType.long:
      return at + 8
    case BSONType.string:
    case BSONType.javascript:
    case BSONType.symbol:
      return at + 4 + int32At(bytes, at)
    case BSONType.object:
    case BSONType.array:
    case BSONType.javascriptWithScope:
      return at + int32At(bytes, at)
    case BSONType.binData:
      return at + 5 + int32At(bytes, at)
    case BSONType.bool:
      return at + 1
    case BSONType.decimal:
      return at + 16
    case BSONType.regex:
      return afterName(bytes, afterName(bytes, at))
    case BSONType.dbPointer:
      return at + 16 + int32At(bytes, at)
    default:
      return at
  }
}

export function* elementsOf(bytes: Buffer, document: number): Generator<Element> {
  for (let start = document + 4; bytes[start] !== 0; ) {
    const value = afterName(bytes, start + 1)
    const end = afterValue(bytes, bytes[start]!, value)
    yield { name: bytes.toString('utf8', start + 1, value - 1), start, value, end }
    start = end
  }
}

export function elementNamed(bytes: Buffer, document: number, name: string): Element | undefined {
  for (const element of elementsOf(bytes, document)) if (element.name === name) return element
  return undefined
}

/** One field as a document of its own: a form of any value that a record can hold, and that keeps its type. */
export function alone(bytes: Buffer, { start, end }: Element): Buffer {
  const document = Buffer.alloc(end - start + 5)
  document.writeInt32LE(document.length)
  bytes.copy(document, 4, start, end)
  return document
}

/** A value to give back to the server. Objects become Maps, since `{ b: 1, 0: 2 }` would change its order. */
export function exactValue(bytes: Buffer, element: Element): unknown {
  const type = bytes[element.start]
  if (type !== BSONType.object && type !== BSONType.array) {
    return BSON.deserialize(alone(bytes, element), EXACT)[element.name]
  }
  const fields = new Map([...elementsOf(bytes, element.value)].map((each) => [each.name, exactValue(bytes, each)]))
  return type === BSONType.array ? [...fields.values()] : fields
}

/** An `_id`, as `alone` gives it. */
export type Id = Uint8Array

export function idAt(bytes: Buffer, document: number): Id {
  return alone(bytes, elementNamed(bytes, document, '_id')!)
}

export function valueOfId(id: Id): unknown {
  const bytes = Buffer.from(id)
  return exactValue(bytes, elementNamed(bytes, 0, '_id')!)
}

export function isSameId(a: Id, b: Id): boolean {
  return Buffer.compare(a, b) === 0
}
