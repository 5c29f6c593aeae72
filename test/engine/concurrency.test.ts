import { expect } from 'vitest'
import { keyed } from './jobs.js'
import { numbered, range, test } from './kit.js'

const timed = (options: string): string => `let running = 0
export const slow = defineModule({
  name: 'slow', input: 'in', output: 'out', ${options}
  async process({ n }, { emit }) {
    emit({ n, running: ++running })
    await sleep((n * 7) % 5)
    emit({ n, running: running-- })
  },
})`

test('async calls run one at a time unless told otherwise', async ({ lab }) => {
  await lab.run(timed(''), { in: numbered(30) })
  expect(await lab.read('out')).toEqual(range(60).map((index) => ({ n: index >> 1, running: 1 })))
})

test('concurrency keeps that many calls in flight, and their output in the order of the input', async ({ lab }) => {
  await lab.run(timed('concurrency: 8,'), { in: numbered(400) })
  expect(await lab.column('out')).toEqual(range(800).map((index) => index >> 1))
  expect(Math.max(...(await lab.column('out', 'running')))).toBe(8)
})

test('two calls for one key never overlap, while other keys go on', async ({ lab }) => {
  const records = keyed(300, 5)
  await lab.run(
    `const busy = new Set()
    export const slow = defineModule({
      name: 'slow', input: { stream: 'in', key: 'key' }, output: 'out', concurrency: 16, state: () => ({ count: 0 }),
      async process({ key, n }, { state, emit }) {
        const overlaps = busy.has(key)
        const keys = busy.add(key).size
        const { count } = state
        await sleep((n * 7) % 4)
        state.count = count + 1
        busy.delete(key)
        emit({ n, count, overlaps, keys })
      },
    })`,
    { in: records },
  )
  const out = await lab.read('out')
  expect(out).toMatchObject(records.map(({ n }) => ({ n, count: Math.floor(n / 5), overlaps: false })))
  expect(Math.max(...out.map(({ keys }) => keys))).toBe(5)
})

test('announcements and ends wait for the calls in flight', async ({ lab }) => {
  await lab.run(
    `export const speak = defineModule({ name: 'speak', input: 'in', output: 'middle', process({ n }, { emit, announce }) {
      emit({ n })
      if (n === 4) announce({})
    } })
    let running = 0
    export const slow = defineModule({
      name: 'slow', input: 'middle', output: 'out', concurrency: 8,
      async process({ n }, { emit }) { running++; await sleep(20 - n); running--; emit({ n }) },
      onAnnounce(_, { emit }) { emit({ n: 'announced with ' + running }) },
      onEnd({ emit }) { emit({ n: 'ended with ' + running }) },
    })`,
    { in: numbered(8) },
  )
  expect(await lab.column('out')).toEqual([0, 1, 2, 3, 4, 'announced with 0', 5, 6, 7, 'ended with 0'])
})

test('a process that is async for only some records keeps their order', async ({ lab }) => {
  await lab.run(
    `const some = (name, concurrency) => defineModule({ name, input: 'in', output: name + '-out', concurrency, process({ n }, { emit }) {
      if (n % 3 === 1) return sleep(1).then(() => emit({ n }))
      emit({ n })
    } })
    export const both = [some('alone', 1), some('together', 4)]`,
    { in: numbered(60) },
  )
  expect(await lab.column('alone-out')).toEqual(range(60))
  expect(await lab.column('together-out')).toEqual(range(60))
})
