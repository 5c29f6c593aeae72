import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { contentsOf, headOf, write } from '../contract/actions.js'
import { newFolder, open, openDatabase, run } from './scratch.js'

test('processes that make one store at the same instant all open it, and one gets the module', async () => {
  const folder = newFolder()
  const hosts = ['a', 'b', 'c', 'd', 'e'].map((id) => run('claimant', [folder, id]))
  await Promise.all(hosts.map((host) => host.nextLine()))
  for (const { child } of hosts) child.stdin!.end('go\n')
  const answers = await Promise.all(hosts.map((host) => host.nextLine()))
  expect(answers.toSorted()).toEqual(['claimed', 'refused', 'refused', 'refused', 'refused'])
  expect(await Promise.all(hosts.map((host) => host.ended))).toEqual([0, 0, 0, 0, 0])
})

test('a killed process loses no acknowledged write and leaves no half of one', async () => {
  const folder = newFolder()
  for (const writes of [1, 7, 30]) {
    const writer = run('writer', [folder, 'out', '200000'])
    let acknowledged = 0
    for (let index = 0; index < writes; index++) acknowledged = Number(await writer.nextLine())
    writer.child.kill('SIGKILL')
    await writer.ended

    const store = await open(folder)
    const { offset } = await headOf(store)
    expect(offset).toBeGreaterThanOrEqual(acknowledged)
    expect(offset % 2).toBe(0)
    expect(await store.read('out', 0, 1e9)).toHaveLength(offset)
    await store.close()
  }
  expect(openDatabase(folder).prepare('PRAGMA integrity_check').get()).toMatchObject({ integrity_check: 'ok' })
})

test('processes that saturate one stream starve neither each other nor a third, and its reader skips nothing', async () => {
  const folder = newFolder()
  const writers = [run('writer', [folder, 'out', '10']), run('writer', [folder, 'out', '10'])]
  await Promise.all(writers.map((writer) => writer.nextLine()))
  const store = await open(folder)
  const offsets: number[] = []
  for (let round = 0; round < 10; round++) {
    const { offset } = await write(store, 'out', ['x'])
    while (offsets.length <= offset) {
      offsets.push(...(await store.read('out', offsets.length, 1 << 20)).map((entry) => entry.offset))
    }
  }
  expect(offsets).toEqual([...offsets.keys()])
})

test.each([
  ['runs out of work', 0],
  ['exits while writing', 3],
])('a process that %s with its store open ends cleanly', async (way, code) => {
  const folder = newFolder()
  expect(await run('leaver', [folder, way]).ended).toBe(code)
  // SQLite removes its log only when it is closed.
  expect(readdirSync(folder)).toEqual(['.gitignore', 'watershed.db'])
  expect((await contentsOf(await open(folder)))[0]).toBe('acknowledged')
})

test('a process that exits while opening leaves a store that opens', async () => {
  const folder = newFolder()
  expect(await run('leaver', [folder, 'exits while opening']).ended).toBe(3)
  expect((await (await open(folder)).view()).heads).toEqual([])
})

test('a watcher keeps its process alive until it stops', async () => {
  const folder = newFolder()
  const watcher = run('leaver', [folder, 'stops watching'])
  expect(await watcher.nextLine()).toBe('watching')
  await write(await open(folder), 'out', ['x'])
  expect([await watcher.nextLine(), await watcher.ended]).toEqual(['heard', 0])
})

test('the main thread never loads the addon', async () => {
  expect(await run('leaver', [newFolder(), 'lists its addons']).nextLine()).toBe('0')
})
