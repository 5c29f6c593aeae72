import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'

test('the count rises with the rush, and every order gets its receipt', async () => {
  const script = join(import.meta.dirname, '../../examples/burst/watch.mjs')
  const { stdout } = await promisify(execFile)(process.execPath, [script, '2'])
  expect(stdout).toContain('###')
  expect(stdout).toMatch(/^(\d{3,}) orders, \1 receipts$/m)
})
