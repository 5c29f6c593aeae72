import { expect, test } from 'vitest'
import type { Fence, Progress, Step } from '../../../dist/model/step.js'
import type { Store } from '../../../dist/store/store.js'
import { change, claim, commit, contentsOf, headOf, start, startTwo, statusesOf, write } from './actions.js'
import type { Fresh } from './contract.js'
import { inputSpec, moduleSpec, progress, records, step } from './samples.js'

function at(fields: Partial<Progress>): Partial<Step> {
  return { progress: progress(fields) }
}

function reader(store: Store, name: string, input: string, output: string, feedback = false): Promise<Fence> {
  return start(store, name, { inputs: [inputSpec(input, { feedback })], outputs: [output] })
}

export function wakingContract(fresh: Fresh): void {
  test('an idle instance or producer holds no watermark back, and with all idle the stream says so once', async () => {
    const { store } = await fresh()
    const [[a, second], b] = [await startTwo(store, 'a'), await start(store, 'b')]
    await commit(
      store,
      step(a, 1, at({ watermark: 5, status: 'idle' })),
      step(second, 1, at({ watermark: 20 })),
      step(b, 1, at({ watermark: 30 })),
    )
    expect((await headOf(store)).watermark).toBe(20)
    await commit(store, step(second, 2, at({ watermark: 20, status: 'idle' })))
    expect([(await headOf(store)).watermark, await statusesOf(store)]).toEqual([30, { a: 'idle', b: 'active' }])
    const idle = at({ watermark: 30, status: 'idle' })
    await commit(store, step(b, 2, idle), step(b, 3, idle), step(b, 4, at({ watermark: 30 })))
    expect(await contentsOf(store)).toEqual(['<watermark>', '<watermark>', '<idle>', '<watermark>'])
  })

  test('streams of dead and late records get no watermark', async () => {
    const { store } = await fresh()
    await commit(store, step(await start(store, 'a', { needsTime: true }), 1, at({ watermark: 5, status: 'idle' })))
    expect([await contentsOf(store, 'a.dead'), await contentsOf(store, 'a.late')]).toEqual([[], []])
  })

  test.each(['idle', 'ended'] as const)('an instance is %s only once it has reached its inputs', async (status) => {
    const { store } = await fresh()
    const fence = await start(store, 'a', { inputs: [inputSpec('in'), inputSpec('back', { feedback: true })] })
    await write(store, 'in', ['x', 'y'])
    await write(store, 'back', ['z'])
    await commit(store, step(fence, 1, at({ status, reach: 1 })))
    expect([await statusesOf(store), await contentsOf(store)]).toEqual([{ a: 'active' }, []])
    await commit(store, step(fence, 2, at({ status, reach: 2 })))
    expect(await statusesOf(store)).toEqual({ a: status })
  })

  test("an end in a module's history is passed on, and the module goes on after it", async () => {
    const { store } = await fresh()
    await commit(store, step(await start(store, 'a'), 1, at({ endMark: 1 })))
    expect([await statusesOf(store), await contentsOf(store)]).toEqual([{ a: 'active' }, ['<end>', '<watermark>']])
  })

  test('a watermark that rises after an end gets no entry', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await commit(store, step(fence, 1, at({ status: 'ended' })), step(fence, 2, at({ status: 'ended', watermark: 9 })))
    expect([await contentsOf(store), (await headOf(store)).watermark]).toEqual([['<end>'], 9])
  })

  test.each([
    ['idle', 'a step', '<idle>'],
    ['idle', 'an outside write', '<idle>'],
    ['ended', 'a step', '<end>'],
    ['ended', 'an outside write', '<end>'],
  ] as const)('all that is %s downstream is woken by the records of %s', async (status, writer, mark) => {
    const { store } = await fresh()
    const a = await start(store, 'a')
    await commit(store, step(await reader(store, 'b', 'out', 'middle'), 1, at({ status })))
    await commit(store, step(await reader(store, 'c', 'middle', 'last'), 1, at({ status, reach: 1 })))
    expect(await statusesOf(store, 'last')).toEqual({ c: status })
    if (writer === 'a step') {
      const [outcome] = await store.commit([step(a, 1, { appends: [records('x')] })])
      expect(outcome).toMatchObject({
        entries: expect.arrayContaining([expect.objectContaining({ stream: 'last', kind: 'watermark', seq: 1 })]),
      })
    } else await write(store, 'out', ['x'])
    expect([await statusesOf(store, 'middle'), await statusesOf(store, 'last')]).toEqual([
      { b: 'active' },
      { c: 'active' },
    ])
    for (const stream of ['middle', 'last']) expect(await contentsOf(store, stream)).toEqual([mark, '<watermark>'])
  })

  test('a terminated module is not woken, nor one by its feedback input', async () => {
    const { store } = await fresh()
    const ended = at({ status: 'ended' })
    await commit(store, step(await reader(store, 'b', 'out', 'b-out'), 1, { ...ended, terminates: true }))
    await commit(store, step(await reader(store, 'c', 'out', 'c-out', true), 1, ended))
    await write(store, 'out', ['x'])
    expect([await contentsOf(store, 'b-out'), await contentsOf(store, 'c-out')]).toEqual([['<end>'], ['<end>']])
  })

  test('a claim wakes a source, and so its readers', async () => {
    const { store } = await fresh()
    await commit(store, step(await start(store, 'a', { kind: 'source' }), 1, at({ status: 'ended' })))
    await commit(store, step(await reader(store, 'b', 'out', 'last'), 1, at({ status: 'ended', reach: 1 })))
    await claim(store, 'a')
    for (const stream of ['out', 'last']) expect(await contentsOf(store, stream)).toEqual(['<end>', '<watermark>'])
  })

  test.each(['released', 'left', 'reset'])('a module whose claim is %s is no longer idle', async (how) => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await commit(store, step(fence, 1, at({ status: 'idle' })))
    if (how === 'released') await store.release(fence)
    else if (how === 'left') await store.leave('host')
    else await change(store, { reset: ['a'] })
    expect([await statusesOf(store), await contentsOf(store)]).toEqual([{ a: 'active' }, ['<idle>', '<watermark>']])
  })

  test('a new producer ends the idleness of a stream, and of all that follows from it', async () => {
    const { store } = await fresh()
    await commit(store, step(await start(store, 'a'), 1, at({ status: 'idle' })))
    await commit(store, step(await reader(store, 'b', 'out', 'last'), 1, at({ status: 'idle', reach: 1 })))
    await change(store, { modules: [moduleSpec('newcomer')] })
    for (const stream of ['out', 'last']) expect(await contentsOf(store, stream)).toEqual(['<idle>', '<watermark>'])
  })
}
