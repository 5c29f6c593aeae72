import { expect, test } from 'vitest'
import type { Fresh } from './contract.js'
import { put } from './samples.js'

const HOUR = 3_600_000

export function signalsContract(fresh: Fresh): void {
  test("leases run on the database's clock, stay when lapsed, and leave the ledger and its turn alone", async () => {
    const { backend, open } = await fresh()
    const other = await open()
    const leases = async () => (await other.leases()).sort((a, b) => (a.id < b.id ? -1 : 1))
    const before = (await other.look(0, { writer: 'holder', ms: HOUR })).now
    await backend.renew('a', 'old', 2 * HOUR)
    await backend.renew('a', '{"é😀":"$1\\"}', HOUR)
    await backend.renew('b', '', 1)
    await backend.renew('c', '', HOUR)
    await expect.poll(async () => (await other.look(0)).now > (await leases())[1]!.expiresAt).toBe(true)
    while (await backend.tidy());

    const [found, after] = [await leases(), await other.look(0)]
    expect(found).toEqual([
      { id: 'a', report: '{"é😀":"$1\\"}', expiresAt: expect.any(Number) },
      { id: 'b', report: '', expiresAt: expect.any(Number) },
      { id: 'c', report: '', expiresAt: expect.any(Number) },
    ])
    expect(found[0]!.expiresAt).toBeGreaterThanOrEqual(before + HOUR)
    expect(found[0]!.expiresAt).toBeLessThanOrEqual(after.now + HOUR)
    expect(after.revision).toBe(0)

    await backend.dropLeases([])
    await backend.dropLeases(['a', 'b', 'unknown'])
    expect((await leases()).map(({ id }) => id)).toEqual(['c'])
  })

  test("watchers hear of their own object's commits and of others', until they stop", async () => {
    const { backend, open } = await fresh()
    const other = await open()
    const heard = { kept: [0], stopped: [0] }
    backend.watch((revision) => heard.kept.push(revision))
    const stop = backend.watch((revision) => heard.stopped.push(revision))
    // A call may be lost, as when the watch is still being set up.
    const commitUntilHeard = async (through: typeof backend, revisions: number[]) => {
      const { revision } = await through.look(0)
      const attempt = async () => {
        if (Math.max(...revisions) <= revision) await put(through, {})
        return Math.max(...revisions)
      }
      await expect.poll(attempt, { timeout: 20_000, interval: 100 }).toBeGreaterThan(revision)
    }

    await commitUntilHeard(other, heard.stopped)
    stop()
    const calls = heard.stopped.length
    await commitUntilHeard(other, heard.kept)
    await commitUntilHeard(backend, heard.kept)
    expect(heard.stopped).toHaveLength(calls)
    expect(Math.max(...heard.kept)).toBeLessThanOrEqual((await backend.look(0)).revision)
  })

  test('what was committed outlives the object, which may be closed twice and leaves others working', async () => {
    const { backend, open } = await fresh()
    const other = await open()
    backend.watch(() => {})
    await put(backend, { rows: [['row', '1']] })
    await backend.close()
    await backend.close()
    expect((await other.look(0)).rows).toEqual([['row', '1']])
    await other.close()
    expect((await (await open()).look(0)).rows).toEqual([['row', '1']])
  })
}
