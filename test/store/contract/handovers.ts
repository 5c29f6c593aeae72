import { expect, test } from 'vitest'
import { slotsOf } from '../../../dist/model/placement.js'
import type { Fence, Step } from '../../../dist/model/step.js'
import type { Store } from '../../../dist/store/store.js'
import { claim, commit, headOf, place, runtimeOf, startTwo, stateOf } from './actions.js'
import type { Fresh } from './contract.js'
import { delta, holding, placement, step, textOf } from './samples.js'

/** Two instances, of which the first has the slots 0 and 2, and the second the slot 1. */
async function pair(store: Store): Promise<[Fence, Fence]> {
  const [first, second] = await startTwo(store, 'a')
  await commit(store, step(first, 1, { progress: holding([0, 2]) }), step(second, 1, { progress: holding([1]) }))
  return [first, second]
}

async function incomingOf(store: Store, rank: number): Promise<number[]> {
  return (await runtimeOf(store, 'a')).ranks[rank]!.incoming.map(({ id }) => id)
}

export function handoversContract(fresh: Fresh): void {
  test('slots on their way hold back the watermark and the end, until a step adopts them', async () => {
    const { store } = await fresh()
    const [first, second] = await pair(store)
    const ended = { watermark: 50, endMark: 1, status: 'ended' } as const
    const given = holding([2], { watermark: 10 })
    const giving = step(first, 2, { progress: holding([0], ended), handovers: [{ to: 1, progress: given }] })
    await commit(store, giving, giving, step(second, 2, { progress: holding([1], ended) }))
    expect(await headOf(store)).toMatchObject({ watermark: 10, ended: false })
    const { ranks, instances } = await runtimeOf(store, 'a')
    expect(ranks.map(({ incoming }) => incoming)).toEqual([[], [{ id: expect.any(Number), progress: given }]])
    expect(instances.map(slotsOf)).toEqual([[0], [1], [2]])

    await commit(store, step(second, 3, { progress: holding([1, 2], ended), adopts: await incomingOf(store, 1) }))
    expect(await headOf(store)).toMatchObject({ watermark: 50, ended: true })
    expect((await runtimeOf(store, 'a')).instances.map(slotsOf)).toEqual([[0], [1, 2]])
  })

  test('an instance with no slots holds nothing back', async () => {
    const { store } = await fresh()
    const [first, second] = await pair(store)
    await commit(
      store,
      step(first, 2, { progress: holding([]) }),
      step(second, 2, { progress: holding([0, 1, 2], { watermark: 7, endMark: 1, status: 'ended' }) }),
    )
    expect(await headOf(store)).toMatchObject({ watermark: 7, ended: true })
  })

  test('a claim takes in the slots on their way, and those for a rank that has gone wait with the giver', async () => {
    const { store } = await fresh()
    const [first] = await pair(store)
    const handovers = [
      { to: 1, progress: holding([2]) },
      { to: 5, progress: holding([0]) },
    ]
    await commit(store, step(first, 2, { progress: holding([]), handovers }))
    expect(slotsOf((await claim(store, 'a', 'host', 1)).progress)).toEqual([1, 2])
    expect([await incomingOf(store, 0), await incomingOf(store, 1)]).toEqual([[expect.any(Number)], []])
    expect(slotsOf((await claim(store, 'a')).progress)).toEqual([0])
  })

  test('dealing loses no slot that was on its way', async () => {
    const { store } = await fresh()
    const [first] = await pair(store)
    await commit(store, step(first, 2, { progress: holding([0]), handovers: [{ to: 1, progress: holding([2]) }] }))
    await store.leave('host')
    await place(store, 'a', placement(['other']))
    expect((await runtimeOf(store, 'a')).instances.map(slotsOf)).toEqual([[0, 1, 2]])
  })

  test("a slot's deltas keep their order as it goes back and forth", async () => {
    const { store } = await fresh()
    const fences = await pair(store)
    const numbers = [1, 1]
    const take = (rank: number, fields: Partial<Step>) => commit(store, step(fences[rank]!, ++numbers[rank]!, fields))
    for (const rank of [1, 0]) await take(rank, { progress: holding([rank]), delta: delta('own', [rank]) })
    const expected: string[] = []
    for (const [round, rank] of [0, 1, 0, 1].entries()) {
      const adopts = await incomingOf(store, rank)
      const handovers = [{ to: 1 - rank, progress: holding([2]) }]
      await take(rank, { progress: holding([rank, 2]), adopts, delta: delta(`${round}a`, [2]) })
      await take(rank, { progress: holding([rank]), handovers, delta: delta(`${round}b`, [rank, 2]) })
      await take(rank, { progress: holding([rank]), delta: delta('own', [rank]) })
      expected.push(`${round}a`, `${round}b`)
    }
    expect((await stateOf(store, 'a', [2])).deltas.map((each) => textOf(each.bytes))).toEqual(expected)
  })
}
