import { expect, test } from 'vitest'
import { slotsOf } from '../../../dist/model/placement.js'
import { ALL_SLOTS } from '../../../dist/model/slots.js'
import { change, claim, commit, place, runtimeOf, startTwo, tidy, tryClaim } from './actions.js'
import type { Fresh } from './contract.js'
import { bytes, holding, inputSpec, moduleSpec, placement, step } from './samples.js'

const AT = { seq: 3, row: 0, offset: 9, status: 'active', watermark: null } as const

export function placementContract(fresh: Fresh): void {
  test('the slots of a module that is not running are dealt at once, each with its own position', async () => {
    const { store } = await fresh()
    const [first] = await startTwo(store, 'a', { inputs: [inputSpec('in')] })
    const dealt = (await runtimeOf(store, 'a')).instances[0]!
    const groups = [{ ...dealt.groups[0]!, positions: { in: AT } }]
    await commit(store, step(first, 1, { progress: { ...dealt, groups } }))
    await store.leave('host')

    expect(await place(store, 'a', placement(['x', null, 'y', 'spare'], 3))).toBe(true)
    const runtime = await runtimeOf(store, 'a')
    expect(runtime.placement).toEqual(placement(['x', null, 'y']))
    const found = runtime.ranks.flatMap(({ progress }, rank) =>
      progress.groups.flatMap(({ slots, positions }) => slots.map((slot) => [slot, rank, positions.in!.seq])),
    )
    expect(found.sort(([a], [b]) => a! - b!)).toEqual(ALL_SLOTS.map((slot) => [slot, slot % 3, slot % 2 ? 0 : 3]))
  })

  test('a rank that is added to a running module has no slots, and is a copy of the furthest', async () => {
    const { store } = await fresh()
    const [first, second] = await startTwo(store, 'a', { inputs: [inputSpec('in')] })
    const local = bytes('l'.repeat(5000))
    await commit(store, step(second, 1, { progress: holding([1], { positions: { in: AT } }), local }))
    expect(await place(store, 'a', placement(['host', 'host', 'host']))).toBe(true)
    expect((await runtimeOf(store, 'a')).instances.map((each) => slotsOf(each).length)).toEqual([128, 1, 0])

    expect(await commit(store, step(first, 1), step(second, 2, { local: bytes('new') }))).toEqual([
      'committed',
      'committed',
    ])
    await tidy(store)
    expect(await tryClaim(store, 'a', { rank: 2 })).toMatchObject({
      progress: { groups: [], positions: { in: AT } },
      local,
    })
  })

  test('a rank of a running module goes only once it has neither slots nor a claim', async () => {
    const { store } = await fresh()
    const [, second] = await startTwo(store, 'a')
    const shrink = () => place(store, 'a', placement(['host']))
    await store.release(second)
    expect(await shrink()).toBe(false)

    const fence = { ...second, epoch: (await claim(store, 'a', 'host', 1)).epoch }
    expect(await place(store, 'a', placement(['host', 'host'], 1))).toBe(true)
    await commit(store, step(fence, 1, { progress: holding([]), handovers: [{ to: 0, progress: holding([1]) }] }))
    expect(await shrink()).toBe(false)
    await store.release(fence)
    expect(await shrink()).toBe(true)
    expect((await runtimeOf(store, 'a')).ranks).toHaveLength(1)
  })

  test('placements hold all together or not at all, and only for the present catalog', async () => {
    const { store } = await fresh()
    await change(store, { modules: [moduleSpec('a')] })
    const wanted = placement(['host'])
    expect(await store.place([['a', wanted]], 0)).toBe(false)
    expect(
      await store.place(
        [
          ['a', wanted],
          ['unknown', wanted],
        ],
        1,
      ),
    ).toBe(false)
    expect(await runtimeOf(store, 'a')).toMatchObject({ placement: null, ranks: [] })
  })
}
