import { setTimeout as delay } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { systemClock } from '../../../dist/model/clock.js'
import { Unreachable } from '../../../dist/model/errors.js'
import type { Commit } from '../../../dist/store/backend.js'
import { change, commit, contentsOf, headOf, start, write } from './actions.js'
import type { Fresh, Meddling } from './contract.js'
import { bytes, hostReport, laterBy, moduleSpec, records, step } from './samples.js'

/** The first commit lands or not, as told, and its answer never comes. */
function losingFirstAnswer(lands: boolean, meanwhile = async (): Promise<unknown> => undefined): Meddling {
  let lost = false
  return (real) => ({
    async commit(each) {
      if (lost) return real.commit(each)
      lost = true
      if (lands) expect(await real.commit(each)).toBe(true)
      await meanwhile()
      throw new Unreachable('The answer was lost.')
    },
  })
}

export function racesContract(fresh: Fresh): void {
  test.each([true, false])('a write whose answer was lost lands once (it had landed: %s)', async (lands) => {
    const { store, open } = await fresh()
    const writer = await open(losingFirstAnswer(lands, () => write(store, 'out', ['other'])))
    await writer.stage({ writer: 'w' }, 0, bytes('x'))
    const result = await writer.write({ writer: 'w', stream: 'out', batches: [{ count: 1, batch: 0 }] })
    expect(result).toEqual({ offset: lands ? 0 : 5, count: 1, repeated: false })
    expect(await contentsOf(store)).toEqual(lands ? ['x', 'other'] : ['other', 'x'])
  })

  test('a standby that lacks the last commits takes over, and nothing is built on those', async () => {
    const [first, standby] = [await fresh(), await fresh()]
    const second = await standby.openBackend()
    let phase = 'before'
    const store = await first.open((real) => {
      const now = () => (phase === 'before' ? real : second)
      const look = async (...args: Parameters<typeof real.look>) => {
        if (phase === 'during') throw new Unreachable('The primary is gone.')
        return now().look(...args)
      }
      return { remote: true, look, commit: (each) => now().commit(each) }
    })
    await write(store, 'lost', ['x'])
    phase = 'during'
    await expect(store.view()).rejects.toThrow(Unreachable)
    for (const stream of ['kept', 'later']) await write(standby.store, stream, ['x'])
    phase = 'after'
    await write(store, 'kept', ['y'])
    expect((await store.view()).heads.map(({ stream }) => stream)).toEqual(['kept', 'later'])
    expect(await contentsOf(standby.store, 'kept')).toEqual(['x', 'y'])
  })

  test('a change is committed though what it makes itself is too large to go with it', async () => {
    const store = await (await fresh()).open(() => ({ inlineBytesMax: 0 }))
    await write(store, 'out', ['same', 'same'])
    await change(store, { clear: ['out'] })
    await write(store, 'out', ['same', 'same'])
    expect(await contentsOf(store)).toEqual(['same', 'same'])
  })

  test('a write that was held up on its way, and lands after it was worked out again, lands once', async () => {
    const { store, open, openBackend } = await fresh()
    const rival = await openBackend()
    const sent: Commit[] = []
    const writer = await open((real) => ({
      async commit(each) {
        sent.push(each)
        if (sent.length === 1) throw new Unreachable('The commit is held up.')
        if (sent.length === 3) expect(await real.commit(sent[0]!)).toBe(true)
        if (sent.length > 2) return real.commit(each)
        await rival.look(0, { writer: 'rival', ms: 60_000 })
        return real.commit(each).finally(() => rival.look(0, { writer: 'rival', ms: 0 }))
      },
    }))
    expect(await write(writer, 'out', ['x'])).toEqual({ offset: 0, count: 1, repeated: false })
    expect(await contentsOf(store)).toEqual(['x'])
  })

  test('a change to the catalog whose answer was lost is known to have held', async () => {
    const { open } = await fresh()
    const store = await open(losingFirstAnswer(true))
    expect(await store.changeCatalog({ version: 0, modules: [moduleSpec('a')] })).toBe(true)
    expect((await store.view()).catalog.version).toBe(1)
  })

  test('a step whose answer was lost fails, and is known when it is sent again', async () => {
    const { store, open } = await fresh()
    const fence = await start(store, 'a')
    const host = await open(losingFirstAnswer(true))
    await host.stage(fence, 0, bytes('x'))
    const first = step(fence, 1, { appends: [records(0)] })
    await expect(commit(host, first)).rejects.toThrow(Unreachable)
    expect(await commit(host, first)).toEqual(['repeated'])
    expect(await contentsOf(store)).toEqual(['x'])
  })

  test('writes that race with one idempotency key land once', async () => {
    const { store, open } = await fresh()
    const writers = [store, await open(), await open()]
    const results = await Promise.all(writers.map((writer) => write(writer, 'out', ['x'], 'key')))
    expect(results.map(({ repeated }) => repeated).sort()).toEqual([false, true, true])
    expect(await contentsOf(store)).toEqual(['x'])
  })

  test('a writer far from the database is not starved by those beside it', async () => {
    const { store, open } = await fresh()
    const far = await open((real) => ({ commit: (each) => delay(50).then(() => real.commit(each)) }))
    let busy = true
    const near = [store, await open()].map(async (writer) => {
      while (busy) await write(writer, 'near', ['x'])
    })
    try {
      for (const text of 'abc') await write(far, 'out', [text])
    } finally {
      busy = false
      await Promise.all(near)
    }
    expect(await contentsOf(store)).toEqual(['a', 'b', 'c'])
  })

  test('a writer that freezes in its turn holds the others up only for a time', async () => {
    const { store, openBackend } = await fresh()
    await (await openBackend()).look(0, { writer: 'frozen', ms: 100 })
    expect((await write(store, 'out', ['x'])).count).toBe(1)
  })

  test('bodies too large for a commit are sent once, however often it loses, and none is left loose', async () => {
    const { store, open, openBackend } = await fresh()
    const sizes: number[] = []
    const writer = await open((real) => ({
      inlineBytesMax: 4,
      async upload(owner, blobs) {
        sizes.push(...blobs.map((blob) => blob.bytes.length))
        await write(store, 'out', ['first'], 'taken')
        return real.upload(owner, blobs)
      },
    }))
    expect((await write(writer, 'out', ['unused'], 'taken')).repeated).toBe(true)
    await write(writer, 'out', ['ab', 'large', 'larger!'])
    expect([sizes, await contentsOf(store)]).toEqual([
      [6, 5, 7],
      ['first', 'ab', 'large', 'larger!'],
    ])
    expect(await (await openBackend()).looseOwners()).toEqual([])
  })

  test("storedAt does not go back when the store's clock does", async () => {
    const { store, open } = await fresh()
    await write(await open(laterBy(3_600_000)), 'out', ['x'])
    await write(store, 'out', ['y'])
    const [first, second] = await store.read('out', 0, 1e9)
    expect(second!.storedAt).toBe(first!.storedAt)
  })

  test("a machine whose clock is wrong goes by the store's", async () => {
    const { store, open } = await fresh()
    const wrong = await open(undefined, { ...systemClock, now: () => Date.now() - 3_600_000 })
    await store.heartbeat(hostReport('lapsed'), 1)
    await write(wrong, 'out', ['x'])
    expect(Math.abs(wrong.skewMs - 3_600_000)).toBeLessThan(60_000)
    expect(Math.abs((await headOf(store)).storedAt! - Date.now())).toBeLessThan(60_000)
    await expect.poll(async () => (await wrong.view()).lapsed).toEqual(['lapsed'])
  })
}
