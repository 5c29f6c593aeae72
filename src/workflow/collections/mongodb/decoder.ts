// The hot loop of reading. The driver decodes each name of each document anew, and its values then need a second walk.
// Here a name is only compared with those that came at its place before, and an object is made by one literal.
import { BSON } from 'mongodb'
import { integerOf } from '../../../connectors/database/reading.js'
import { EXACT, fromBson } from '../../../connectors/mongodb/values.js'
import type { AnyRecord } from '../../../records/record.js'
import { afterName, afterValue, int32At } from './elements.js'

/** Objects that serve as maps have ever new names. Past these bounds they are left to the driver. */
const SHAPES_MAX = 2000
const BRANCHES_MAX = 32
/** Stands for a value that only the driver decodes. It then decodes the whole document. */
const RARE = Symbol('rare')

/** The names that an object has had so far. */
class Shape {
  readonly branches: Shape[] = []
  /** Where the objects in its last field start from. */
  inner: Shape | undefined
  build: ((values: unknown[]) => AnyRecord) | undefined

  constructor(
    /** Of its last field, with the closing zero. */
    readonly name: Uint8Array = new Uint8Array(),
    readonly isKept = false,
    readonly kept: readonly string[] = [],
  ) {}
}

function builderOf(names: readonly string[]): (values: unknown[]) => AnyRecord {
  // Only when computed is "__proto__" a field like any other.
  const keys = names.map((name) => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name)))
  const fields = keys.map((key, index) => `${key}: values[${index}]`)
  return new Function('values', `return {${fields}}`) as (values: unknown[]) => AnyRecord
}

/** Gives what `fromBson` would make of the driver's documents. */
export class Decoder {
  private readonly root = new Shape()
  private readonly values: unknown[] = [null]
  private shapes = 0
  private bytes: Buffer = Buffer.alloc(0)
  private view: DataView = new DataView(new ArrayBuffer(0))

  constructor(
    private readonly extendedJson: boolean,
    private readonly select?: readonly string[],
  ) {}

  decode(bytes: Buffer, start: number): AnyRecord {
    if (bytes !== this.bytes) {
      this.bytes = bytes
      this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
    }
    const object = this.object(start, this.root, this.values, this.select)
    if (object !== RARE) return object
    const document = BSON.deserialize(bytes.subarray(start, start + int32At(bytes, start)), EXACT)
    const whole = fromBson(document, this.extendedJson) as AnyRecord
    const { select } = this
    return select ? Object.fromEntries(Object.entries(whole).filter(([name]) => select.includes(name))) : whole
  }

  private object(start: number, root: Shape, values: unknown[], select?: readonly string[]): AnyRecord | typeof RARE {
    const { bytes } = this
    let shape = root
    let count = 0
    let at = start + 4
    for (let type = bytes[at++]!; type !== 0; type = bytes[at++]!) {
      const next = this.known(shape, at) ?? this.branch(shape, at, select)
      if (next === undefined) return RARE
      shape = next
      at += shape.name.length
      if (shape.isKept) {
        const value = this.value(type, at, shape)
        if (value === RARE) return RARE
        values[count++] = value
      }
      at = afterValue(bytes, type, at)
    }
    shape.build ??= builderOf(shape.kept)
    return shape.build(values)
  }

  private known({ branches }: Shape, at: number): Shape | undefined {
    const { bytes } = this
    for (let branch = 0; branch < branches.length; branch++) {
      const { name } = branches[branch]!
      let same = 0
      while (same < name.length && name[same] === bytes[at + same]) same++
      if (same === name.length) return branches[branch]
    }
    return undefined
  }

  private branch(shape: Shape, at: number, select: readonly string[] | undefined): Shape | undefined {
    if (this.shapes >= SHAPES_MAX || shape.branches.length >= BRANCHES_MAX) return undefined
    const end = afterName(this.bytes, at)
    const name = this.bytes.toString('utf8', at, end - 1)
    // The driver puts the fields of a DBRef in an order of its own.
    if (name === '$ref') return undefined
    const isKept = select?.includes(name) ?? true
    const next = new Shape(
      new Uint8Array(this.bytes.subarray(at, end)),
      isKept,
      isKept ? [...shape.kept, name] : shape.kept,
    )
    shape.branches.push(next)
    this.shapes++
    return next
  }

  private value(type: number, at: number, shape: Shape): unknown {
    const { bytes, view } = this
    switch (type) {
      case 0x01:
        return view.getFloat64(at, true)
      case 0x02: {
        const text = bytes.toString(undefined, at + 4, at + 3 + int32At(bytes, at))
        // The driver tells this character from bytes that are no UTF-8.
        return text.includes('\ufffd') ? RARE : text
      }
      case 0x03:
        shape.inner ??= new Shape()
        return this.object(at, shape.inner, [])
      case 0x04:
        return this.array(at, shape)
      case 0x07: {
        const hex = bytes.toString('hex', at, at + 12)
        return this.extendedJson ? { $oid: hex } : hex
      }
      case 0x08:
        return bytes[at] === 1
      case 0x09:
        return new Date(this.roundedLong(at))
      case 0x0a:
        return null
      case 0x10:
        return int32At(bytes, at)
      case 0x12: {
        if (this.extendedJson) return view.getBigInt64(at, true)
        const number = this.roundedLong(at)
        return Number.isSafeInteger(number) ? number : integerOf(view.getBigInt64(at, true))
      }
      default:
        return RARE
    }
  }

  private roundedLong(at: number): number {
    return this.view.getInt32(at + 4, true) * 2 ** 32 + this.view.getUint32(at, true)
  }

  private array(start: number, shape: Shape): unknown[] | typeof RARE {
    const { bytes } = this
    const items: unknown[] = []
    let at = start + 4
    for (let type = bytes[at++]!; type !== 0; type = bytes[at++]!) {
      at = afterName(bytes, at)
      const item = this.value(type, at, shape)
      if (item === RARE) return RARE
      items.push(item)
      at = afterValue(bytes, type, at)
    }
    return items
  }
}
