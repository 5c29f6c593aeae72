// What both database sinks promise.
import { expect, onTestFinished } from 'vitest'
import { openWatershed, restoreWatershed, type SinkDefinition } from '../../dist/index.js'
import { ascending, eventually, type Lab, numbered, range, test } from '../engine/kit.js'
import { contextIn } from './drive.js'

/** An empty table or collection with the fields `n`, `k` and `v`. It refuses a negative `n`, and `k` is unique. */
export interface Bin {
  /** Code for a sink named "save" on it, with more options. */
  sink(options?: string): string
  /** The same sink, for a test that plays the engine. */
  definition: SinkDefinition
  rows(): Promise<{ n?: number; k?: string; v?: string }[]>
  empty(): Promise<unknown>
  /** These two change its entries in the ledger. */
  forget(): Promise<unknown>
  takeBackWrite(): Promise<unknown>
}

export interface SinkRig {
  freshBin(): Promise<Bin>
  /** A package, and code that has its driver call `aroundCommit(commit)` for each transaction that writes records. */
  driver: string
  hook: string
}

// A file of a mishap's name lets it happen once.
const MISHAPS = `
  const due = (name) => fs.existsSync(here(name)) && (fs.renameSync(here(name), here(name + '.done')), true)
  async function aroundCommit(commit) {
    if (due('freeze')) {
      process.kill(process.pid, 'SIGSTOP')
      return commit().finally(() => fs.writeFileSync(here('woken'), ''))
    }
    const result = await commit()
    if (due('die')) process.kill(process.pid, 'SIGKILL')
    if (due('lose-answer')) throw Object.assign(new Error('read ECONNRESET'), { syscall: 'read' })
    return result
  };`
export const HOST = 'await ws.startHost()'

const numbersIn = async (bin: Bin) => ascending((await bin.rows()).map(({ n }) => n!))
const spoiled = (count: number, first = 0) => range(count, first).map((n) => ({ n: n % 50 === 7 ? -n : n }))
const good = (records: { n: number }[]) => records.map(({ n }) => n).filter((n) => n >= 0)
const deadNumbers = async (lab: Lab) => ascending((await lab.read('save.dead')).map(({ record }) => -record.n))

export function sinkPromises({ freshBin, driver, hook }: SinkRig): void {
  function hooked(lab: Lab, code: string): string {
    lab.install(driver)
    return lab.modules(`${MISHAPS}\n${hook}\n${code}`)
  }

  test('a kill between the two commits doubles no record and loses no dead letter, on two inputs', async ({
    lab,
    ws,
  }) => {
    const bin = await freshBin()
    await ws.add(hooked(lab, bin.sink(`input: ['in', 'other']`)))
    const all = []
    for (const round of range(3)) {
      for (const [index, stream] of ['other', 'in', 'other', 'in'].entries()) {
        const records = spoiled(90, (4 * round + index) * 90)
        await ws.write(stream, records)
        all.push(...records)
      }
      lab.file('die', '')
      expect(await lab.program(HOST).ended).toBeNull()
    }
    expect((await bin.rows()).length).toBeGreaterThan(0)
    await ws.startHost()
    await lab.settle()
    expect(await numbersIn(bin)).toEqual(good(all))
    expect(await deadNumbers(lab)).toEqual(range(all.length).filter((n) => n % 50 === 7))
  })

  test('a commit whose answer is lost is not made again', async ({ lab, ws, stderr }) => {
    const bin = await freshBin()
    lab.file('lose-answer', '')
    await ws.write('in', spoiled(100))
    await ws.run(hooked(lab, bin.sink()))
    expect(stderr()).toContain('ECONNRESET. It tries again.')
    expect(await numbersIn(bin)).toEqual(good(spoiled(100)))
    expect(await deadNumbers(lab)).toEqual([7, 57])
  })

  test('a host that froze inside its transaction neither blocks its successor nor undoes its work', async ({
    lab,
    ws,
  }) => {
    const bin = await freshBin()
    await ws.add(hooked(lab, bin.sink(`key: 'k'`)))
    await ws.write('in', [{ k: 'a', v: 'old' }])
    lab.file('freeze', '')
    const frozen = lab.program(HOST)
    await eventually(() => lab.text('freeze.done'))
    await ws.startHost()
    await lab.feed('in', [{ k: 'a', v: 'new' }])
    frozen.child.kill('SIGCONT')
    await eventually(() => lab.text('woken'))
    await lab.feed('in', [{ k: 'b', v: 'last' }])
    expect((await bin.rows()).map(({ k, v }) => `${k} ${v}`).sort()).toEqual(['a new', 'b last'])
  })

  test.for([
    ['a move', 1],
    ['a reset', 2],
  ] as const)('an instance that wakes between writes after %s writes nothing', async ([, next]) => {
    const bin = await freshBin()
    let [current, stored]: [number, unknown] = [0, undefined]
    async function start(generation: number) {
      const own = ++current
      const declare = async (checkpoint: unknown) => {
        if (own !== current) throw new Error('superseded')
        stored = checkpoint
      }
      const checkpoint = generation === 1 ? stored : undefined
      const context = { ...contextIn('save', '.'), generation, checkpoint, discarded: undefined, declare }
      const resources = await bin.definition.open!(context)
      onTestFinished(() => bin.definition.close!({ resources }))
      const positionOf = (offset: number) => ({ input: 'in#1', offset, storedAt: 0 })
      return (records: object[]) => bin.definition.write(records, { ...context, resources, positionOf })
    }
    const [old, successor] = [await start(1), await start(next)]
    await expect(old(numbered(3))).rejects.toThrow('superseded')
    await successor(numbered(2))
    expect(await numbersIn(bin)).toEqual([0, 1])
  })

  test('an upsert sets the fields that it has, the last change wins, and a refused one changes nothing', async ({
    lab,
  }) => {
    const bin = await freshBin()
    const changes = range(3000).map((n) => ({ k: `k${n % 3}`, n }))
    const odd = [{ k: 'k0', v: 'kept' }, { k: 'k1', n: -1, v: 'refused' }, { n: 1 }, { k: null, n: 2 }]
    await lab.run(bin.sink(`key: 'k'`), { in: [{ k: 'k2', v: 'first' }, ...changes, ...odd] })
    expect((await bin.rows()).map(({ k, n, v }) => [k, n, v ?? null]).sort()).toEqual([
      ['k0', 2997, 'kept'],
      ['k1', 2998, null],
      ['k2', 2999, 'first'],
    ])
    const letters = (await lab.read('save.dead')).sort((a, b) => a.offset - b.offset)
    expect(letters.map(({ error }) => error.message)).toEqual([
      expect.stringContaining('refused the record'),
      ...range(2).map(() => expect.stringContaining('no value for the key "k"')),
    ])
  })

  test('a redriven record is written, though its offset lies behind', async ({ lab, ws }) => {
    const bin = await freshBin()
    await lab.host(bin.sink())
    await lab.feed(
      'in',
      range(3).map((n) => ({ k: n < 2 ? 'same' : 'other', n })),
    )
    expect(await numbersIn(bin)).toEqual([0, 2])
    await bin.empty()
    await ws.redrive('save')
    await lab.settle()
    expect(await numbersIn(bin)).toEqual([1])
  })

  test('two stores with one sink name both write all their records', async ({ lab, stderr }) => {
    const bin = await freshBin()
    const other = await openWatershed({ store: lab.path('other') })
    await lab.host(bin.sink())
    await lab.feed('in', numbered(5))
    await other.write('in', numbered(5, 5))
    await other.run(lab.modules(bin.sink())).finally(() => other.close())
    await lab.feed('in', numbered(5, 10))
    expect(await numbersIn(bin)).toEqual(range(15))
    expect(stderr()).toContain('from another store')
  })

  test('after a reset or a removal it writes again, and says so', async ({ lab, ws, stderr }) => {
    const bin = await freshBin()
    await lab.run(bin.sink(), { in: numbered(2) })
    await ws.reset('save', { outputs: 'reset' })
    await expect(lab.run(bin.sink())).rejects.toThrow('cannot tell its old results')
    await bin.empty()
    await lab.run(bin.sink())
    await ws.reset('save', { outputs: 'keep' })
    await lab.run(bin.sink())
    expect(await numbersIn(bin)).toEqual([0, 0, 1, 1])
    expect(stderr()).toBe('')
    await ws.remove('save')
    await lab.run(bin.sink())
    expect(await numbersIn(bin)).toEqual([0, 0, 0, 1, 1, 1])
    expect(stderr()).toContain('inserted again')
  })

  test('a store that is restored stops the sink until the user decides', async ({ lab, ws, stderr }) => {
    const bin = await freshBin()
    await ws.add(lab.modules(bin.sink()))
    for (const backup of range(3)) {
      await ws.backup(lab.path(`backup-${backup}`))
      await lab.run(bin.sink(), { in: [{ n: backup }] })
    }
    // From before the sink's first start, from two writes ago, and from one write ago, which looks like a crash.
    for (const backup of range(3)) {
      const store = lab.path(`restored-${backup}`)
      await restoreWatershed(lab.path(`backup-${backup}`), { store })
      const restored = await openWatershed({ store })
      try {
        await restored.write('in', [{ n: 10 }])
        await expect(restored.run(lab.modules(bin.sink()))).rejects.toThrow(
          /as after the store was restored.*delete the entry/,
        )
        if (backup < 2) continue
        await bin.forget()
        await restored.run(lab.modules(bin.sink()))
      } finally {
        await restored.close()
      }
    }
    expect(await numbersIn(bin)).toEqual([0, 1, 2, 10])
    expect(stderr()).toContain('It has no entry')
  })

  test('a database that has lost a write stops the sink', async ({ lab }) => {
    const bin = await freshBin()
    await lab.run(bin.sink(), { in: numbered(1) })
    await bin.takeBackWrite()
    await expect(lab.run(bin.sink())).rejects.toThrow('has lost writes')
  })
}
