import { expect, onTestFinished, test } from 'vitest'
import { MemoryStore } from '../../../dist/testing/stage/memory-store.js'
import { promisesSettled, Timeline } from '../../../dist/testing/stage/timeline.js'
import { VirtualProcess } from '../../../dist/testing/stage/virtual-process.js'
import { contentsOf, write } from '../contract/actions.js'

function inMemory() {
  const timeline = new Timeline(1000)
  const memory = new MemoryStore(timeline)
  onTestFinished(() => memory.db.close())
  const newProcess = () => new VirtualProcess(timeline, { delayMs: () => 3 })
  const runOut = async () => {
    for (await promisesSettled(); Number.isFinite(timeline.nextAt); ) await timeline.step()
  }
  return { timeline, memory, newProcess, runOut }
}

test('connections with no process take no time, though they race and another has the turn', async () => {
  const { timeline, memory } = inMemory()
  await memory.backend().look(0, { writer: 'frozen', ms: 60_000 })
  const stores = [memory.connect(), memory.connect(), memory.connect()]
  await Promise.all(stores.flatMap((store) => [write(store, 'out', ['x']), write(store, 'out', ['x'])]))
  expect((await memory.connect().read('out', 0, 1e9)).map(({ storedAt }) => storedAt)).toEqual(Array(6).fill(1000))
  expect(timeline.nextAt).toBe(Number.POSITIVE_INFINITY)
})

test("processes race on the timeline's clock, wait out a turn, and hear of one another", async () => {
  const { timeline, memory, newProcess, runOut } = inMemory()
  await memory.backend().look(0, { writer: 'frozen', ms: 500 })
  const stores = [memory.connect(newProcess()), memory.connect(newProcess())]
  const heard = new Set<boolean>()
  stores[0]!.watch(({ outside }) => heard.add(outside))
  const writes = stores.map((store, index) => write(store, 'out', [`${index}`]))
  await runOut()
  await Promise.all(writes)
  expect((await contentsOf(memory.connect())).sort()).toEqual(['0', '1'])
  expect(timeline.now).toBeGreaterThan(1500)
  expect(heard).toEqual(new Set([true, false]))
})
