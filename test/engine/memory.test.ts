import { expect } from 'vitest'
import { test } from './kit.js'

const MIB = 2 ** 20

// Memory is measured in a process of its own, against what it had once its modules were running.
const measured = (work: string): string => `
  await ws.add('modules.ts')
  await ws.startHost()
  await ws.write('in', [{ parts: 1 }])
  await ws.wait()
  const before = process.memoryUsage.rss()
  ${work}
  console.log(JSON.stringify({ ...result, grownBytes: process.resourceUsage().maxRSS * 1024 - before }))
  await ws.close()`

test("a slow consumer's lag grows on disk, not in memory", async ({ lab }) => {
  lab.modules(`
    export const flood = defineModule({ name: 'flood', input: 'in', output: 'middle', process({ parts }, { emit }) {
      for (let part = 0; part < parts; part++) emit({ parts, bytes: new Uint8Array(1 << 16) })
    } })
    export const slow = defineModule({ name: 'slow', input: 'middle', async process({ parts }) { if (parts > 1) await gate('go') } })`)
  const program = lab.program(
    measured(`
    await ws.write('in', Array(1200).fill({ parts: 8 }))
    while ((await ws.modules())[0].lag > 0) await new Promise((resolve) => setTimeout(resolve, 50))
    const result = { lag: (await ws.modules())[1].lag }
    await (await import('node:fs/promises')).writeFile('go', '')`),
  )
  expect(await program.ended, program.output()).toBe(0)
  const { lag, grownBytes } = JSON.parse(program.output())
  // The backlog is 600 MiB.
  expect(lag).toBe(9600)
  expect(grownBytes).toBeLessThan(350 * MIB)
})

test('one record may emit a million, which need not fit in memory', async ({ lab }) => {
  lab.modules(`const bytes = new Uint8Array(600)
    export const flood = defineModule({ name: 'flood', input: 'in', output: 'out', process({ parts }, { emit }) {
      for (let n = 0; n < parts; n++) emit({ n, bytes })
    } })`)
  const program = lab.program(
    measured(`
    await ws.write('in', [{ parts: 1e6 }])
    await ws.wait()
    const result = {}`),
  )
  expect(await program.ended, program.output()).toBe(0)
  expect(await lab.read('out', { last: 1, meta: true })).toMatchObject([{ offset: 1e6, record: { n: 1e6 - 1 } }])
  // The output is 600 MB.
  expect(JSON.parse(program.output()).grownBytes).toBeLessThan(350 * MIB)
})
