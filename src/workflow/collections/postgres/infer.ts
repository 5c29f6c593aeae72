// The columns that give a delivery's values back as they were.
import type { Column } from '../../../connectors/postgres/table.js'
import { ValueError } from '../../../model/errors.js'
import type { Delivery } from '../contract.js'

const COLUMNS_MAX = 1600
const NAME_BYTES_MAX = 63
const SYSTEM_COLUMNS = ['tableoid', 'xmin', 'cmin', 'xmax', 'cmax', 'ctid']
const EARLIEST_MS = Date.UTC(-4712, 0)

/** A bit for each type that can hold a value. `json` holds any, and unlike `jsonb` keeps the order of fields. */
const TYPES = ['text', 'bool', 'int8', 'float8', 'timestamptz', 'bytea'] as const
const [TEXT, BOOL, INT8, FLOAT8, TIMESTAMPTZ, BYTEA] = [1, 2, 4, 8, 16, 32]
const ANY = 63

export interface Field {
  /** The number of the first object that has it, from 1. */
  first: number
  holders: number
}

export async function fieldsOf(delivery: Delivery, signal: AbortSignal): Promise<Map<string, Field>> {
  const fields = new Map<string, Field>()
  let number = 0
  for await (const objects of delivery.objects()) {
    signal.throwIfAborted()
    for (const object of objects) {
      number++
      for (const name in object) {
        const value = object[name]
        if (value === undefined) continue
        const field = fields.get(name)
        if (field) field.holders &= holdersOf(value)
        else fields.set(name, { first: number, holders: holdersOf(value) })
      }
      // One more is enough to be refused, and objects whose fields all differ must not fill memory.
      if (fields.size > COLUMNS_MAX) return fields
    }
  }
  return fields
}

function holdersOf(value: unknown): number {
  switch (typeof value) {
    case 'number':
      return Number.isSafeInteger(value) && !Object.is(value, -0) ? INT8 | FLOAT8 : FLOAT8
    case 'string':
      return value.isWellFormed() && !value.includes('\0') ? TEXT : 0
    case 'boolean':
      return BOOL
    case 'bigint':
      return BigInt.asIntN(64, value) === value ? INT8 : 0
  }
  if (value === null) return ANY
  if (value instanceof Date) return value.getTime() >= EARLIEST_MS ? TIMESTAMPTZ : 0
  return value instanceof Uint8Array ? BYTEA : 0
}

export function columnsFor(owner: string, fields: Map<string, Field>): Column[] {
  return [...fields].map(([name, { first, holders }], index) => {
    const flaw = index < COLUMNS_MAX ? flawOf(name) : `a table has at most ${COLUMNS_MAX} columns. Nest some fields.`
    if (flaw) throw refusal(owner, first, name, flaw)
    const type = TYPES.find((_, bit) => holders & (1 << bit)) ?? 'json'
    return {
      name,
      type,
      base: type,
      delimiter: null,
      fixedSize: false,
      notNull: false,
      hasDefault: false,
      generated: false,
    }
  })
}

function flawOf(name: string): string | undefined {
  if (SYSTEM_COLUMNS.includes(name)) return 'PostgreSQL keeps that name for itself. Rename the field.'
  if (name !== '' && holdersOf(name) === TEXT && Buffer.byteLength(name) <= NAME_BYTES_MAX) return undefined
  return `a column's name is 1 to ${NAME_BYTES_MAX} bytes of valid text. Rename the field.`
}

export function refusal(owner: string, number: number, field: string, because: string): ValueError {
  return new ValueError(`${owner} cannot hold the field ${JSON.stringify(field)} of object ${number}: ${because}`)
}
