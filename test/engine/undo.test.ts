import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Cell } from '../../dist/instance/state/cell.js'
import type { StateTable } from '../../dist/instance/state/table.js'
import { Undo } from '../../dist/instance/state/undo.js'
import { deepCopy } from '../../dist/records/copy.js'

function spoil(value: unknown): void {
  if (typeof value !== 'object' || value === null) return
  for (const part of Object.values(value)) spoil(part)
  if (value instanceof Map || value instanceof Set) value.clear()
  else if (value instanceof Date) value.setTime(1)
  else if (Array.isArray(value)) value.unshift('spoilt')
  else Object.assign(value, { spoilt: true })
}

test('a state of any shape and size is restored as a deep copy would restore it', () => {
  const undo = new Undo()
  const leaves = [
    fc.constantFrom(undefined, null, -0, 1.5, 'a', 2n),
    fc.nat(140).map((length) => Array(length).fill(0)),
  ]
  const options = { maxDepth: 3, maxKeys: 4, key: fc.constantFrom('a', 'b', 'c', '__proto__'), values: leaves }
  const part = fc.oneof(fc.anything(options), fc.anything({ ...options, withMap: true, withDate: true }))
  const property = fc.property(
    fc.oneof(fc.array(part, { maxLength: 3 }), fc.record({ a: part }, { noNullPrototype: true })),
    (given) => {
      const cell = new Cell('key', 'key', 0)
      cell.hold(deepCopy(given))
      undo.save({ step: cell.step } as StateTable, cell, Number.POSITIVE_INFINITY)
      spoil(cell.state)
      expect(undo.restore(cell)).toBe(true)
      expect(cell.state).toStrictEqual(deepCopy(given))
    },
  )
  fc.assert(property, { seed: 1, numRuns: 1000 })
})
