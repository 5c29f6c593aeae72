import fc from 'fast-check'
import { expect, test } from 'vitest'
import { KeyCodes, UNKNOWN } from '../../dist/instance/input/key-codes.js'
import { idOf } from '../../dist/records/key.js'

test('keys share a code exactly when they are equal', () => {
  const part = fc.oneof(
    fc.integer({ min: -2, max: 5 }),
    fc.constantFrom(2 ** 32, 2 ** 32 + 1, 0.5, -0, '', '0', true, null),
  )
  fc.assert(
    fc.property(fc.array(fc.array(part, { maxLength: 3 }), { minLength: 300, maxLength: 400 }), (keys) => {
      const codes = new KeyCodes()
      const ids = keys.map((key) => idOf(key))
      const found = keys.map((key, index) => {
        const code = codes.find(key)
        return code === UNKNOWN ? codes.remember(index) : code
      })
      expect(found).toEqual(ids.map((id) => ids.indexOf(id)))
    }),
    { seed: 1, numRuns: 30 },
  )
})
