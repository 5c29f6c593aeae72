import { setTimeout as delay } from 'node:timers/promises'
import { expect } from 'vitest'
import { ascending, eventually, type Lab, numbered, range, test } from '../engine/kit.js'
import { MIB } from './disk.js'

const BOUNDED = "export const middle = defineStream({ name: 'middle', maxLag: 100 });"
const CONSUMER = `export const consumer = defineModule({ name: 'consumer', input: 'middle', output: 'out',
  process({ n }, { emit }) { emit({ n }) } });`
const PRODUCERS = {
  source: `export const producer = defineSource({ name: 'producer', output: 'middle', async *read({ position = 0 }) {
    for (let n = position; n < 2000; n++) yield { records: [{ n }], position: n + 1 }
  } });`,
  module: `export const producer = defineModule({ name: 'producer', input: 'in', output: 'middle',
    process({ n }, { emit }) { emit({ n }) } });`,
}

/** Starts a host on which the consumer is paused. */
async function stalled(lab: Lab, producer = ''): ReturnType<Lab['host']> {
  await lab.ws.write('in', numbered(2000))
  await lab.ws.add(lab.modules(BOUNDED + CONSUMER + producer))
  await lab.ws.pause('consumer')
  return lab.ws.startHost()
}

/** How much had been written when the producer was held, and had had time to go on. */
async function heldAt(lab: Lab): Promise<number> {
  await eventually(async () => expect(await lab.count('middle')).toBeGreaterThan(100))
  await delay(700)
  return lab.count('middle')
}

test.for(['source', 'module'] as const)(
  'a %s waits for a stalled consumer, and goes on with it',
  async (kind, { lab, ws }) => {
    await stalled(lab, PRODUCERS[kind])
    expect(await heldAt(lab)).toBeLessThanOrEqual(200)
    await ws.resume('consumer')
    await eventually(async () => expect(await lab.count('out')).toBe(2000))
    expect(await lab.column('out')).toEqual(range(2000))
  },
)

test('a producer that is held back can be paused and stopped, and goes on once the consumer is removed', async ({
  lab,
  ws,
}) => {
  const host = await stalled(lab, PRODUCERS.source)
  await heldAt(lab)
  await ws.pause('producer')
  await ws.resume('producer')
  expect(await heldAt(lab)).toBeLessThan(400)
  await host.stop()
  await ws.startHost()
  await ws.remove('consumer')
  await lab.settle()
  expect(await lab.column('middle')).toEqual(range(2000))
})

test('a source that is held back is not taken for one that waits for its outside world', async ({ lab, ws }) => {
  await stalled(lab, PRODUCERS.source)
  await expect(ws.wait({ timeout: '3s' })).rejects.toThrow('producer')
})

test('a run does not wait for a consumer that is not part of it', async ({ lab, ws }) => {
  await ws.add(lab.modules(CONSUMER, 'consumer.ts'))
  await lab.run(BOUNDED + PRODUCERS.source)
  expect(await lab.count('middle')).toBe(2000)
})

test('a cycle does not wait for itself', async ({ lab }) => {
  await lab.run(
    `export const streams = [defineStream({ name: 'there', maxLag: 2 }), defineStream({ name: 'back', maxLag: 2 })]
    export const [there, back] = streams
    export const a = defineModule({ name: 'a', input: ['in', { stream: back, feedback: true }], output: there,
      process({ n }, { emit }) { for (let copy = 0; copy < 4; copy++) emit({ n }) } })
    export const b = defineModule({ name: 'b', input: there, output: back,
      process({ n }, { emit }) { if (n > 0) emit({ n: n - 1 }) } })`,
    { in: [{ n: 3 }] },
  )
  expect(await lab.count('there')).toBe(4 + 16 + 64 + 256)
})

test('a consumer that waits for a table does not hold back the producer of that table', async ({ lab }) => {
  await lab.run(`${BOUNDED}${PRODUCERS.source}
    export const tabulate = defineModule({ name: 'tabulate', input: 'middle', output: 'table',
      process({ n }, { emit }) { if (n === 1999) emit({ n }) } })
    export const consumer = defineModule({ name: 'consumer', input: ['middle', { stream: 'table', broadcast: true }], output: 'out',
      process(record, { emit, isFrom }) { if (isFrom('middle', record)) emit(record) } })`)
  expect(ascending(await lab.column('out'))).toEqual(range(2000))
})

test('outside writes wait in their order, and may be given up', async ({ lab, ws }) => {
  await stalled(lab)
  await ws.write('middle', numbered(101))
  const held: string[] = []
  const onHeld = (consumer: string): void => void held.push(consumer)
  const giveUp = new AbortController()
  const writes = range(3, 101).map((n) => ws.write('middle', [{ n }], { onHeld }))
  const abandoned = ws.write('middle', [{ n: -1 }], { onHeld, signal: giveUp.signal })
  await eventually(() => expect(held).toEqual(Array(4).fill('consumer')))
  giveUp.abort(new Error('given up'))
  await expect(abandoned).rejects.toThrow('given up')
  expect(await lab.count('middle')).toBe(101)
  await ws.resume('consumer')
  await Promise.all(writes)
  await lab.settle()
  expect(await lab.column('out')).toEqual(range(104))
})

test('an outside write does not wait while no host is up, nor hold up a close', async ({ lab, ws }) => {
  await (await stalled(lab)).stop()
  for (const first of [0, 200]) await ws.write('middle', numbered(200, first))
  await ws.startHost()
  const writer = await lab.open()
  await new Promise((onHeld) => void writer.write('middle', [{ n: 400 }], { onHeld }))
  await writer.close()
  expect(await lab.column('middle')).toEqual(range(401))
})

test.for([
  ['with', 'maxLag: 200', 200],
  ['without', '', 8000],
] as const)('memory stays flat under a stalled consumer %s maxLag', async ([, maxLag, reached], { lab }) => {
  lab.modules(`export const middle = defineStream({ name: 'middle', ${maxLag} })
    export const flood = defineSource({ name: 'flood', output: middle, async *read() {
      await gate('flood')
      for (let n = 0; n < 8000; n++) yield { records: [{ bytes: new Uint8Array(1 << 16) }], position: n }
    } })
    export const stuck = defineModule({ name: 'stuck', input: middle, process: () => gate('go') })`)
  const program = lab.program(`
    const { writeFileSync } = await import('node:fs')
    const { setTimeout: delay } = await import('node:timers/promises')
    await ws.add('modules.ts')
    await ws.startHost()
    while ((await ws.modules()).some(({ state }) => state !== 'running')) await delay(50)
    const before = process.memoryUsage.rss()
    writeFileSync('flood', '')
    while ((await ws.modules())[1].lag < ${reached}) await delay(50)
    await delay(1000)
    const { lag } = (await ws.modules())[1]
    console.log(JSON.stringify({ lag, grownBytes: process.resourceUsage().maxRSS * 1024 - before }))
    process.exit(0)`)
  expect(await program.ended, program.output()).toBe(0)
  const { lag, grownBytes } = JSON.parse(program.output())
  // The source has 500 MiB to give.
  expect(lag).toBeLessThanOrEqual(2 * reached)
  expect(grownBytes).toBeLessThan(300 * MIB)
})
