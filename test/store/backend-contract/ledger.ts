import { randomBytes } from 'node:crypto'
import { expect, test } from 'vitest'
import type { Backend, Row } from '../../../dist/store/backend.js'
import type { Fresh } from './contract.js'
import { commitOf, digest, item, put, textsOn } from './samples.js'

const MINUTE = 60_000

function sorted(rows: Row[]): Row[] {
  return rows.toSorted(([a], [b]) => (a < b ? -1 : 1))
}

async function changes(backend: Backend, since: number) {
  const { revision, whole, rows } = await backend.look(since)
  return { revision, whole, count: rows.length, rows: Object.fromEntries(rows) }
}

export function ledgerContract(fresh: Fresh): void {
  test('a look gives the latest value of each row that changed, or all rows if it cannot tell', async () => {
    const { backend, open } = await fresh()
    const empty = await backend.look(0)
    expect(empty).toEqual({ now: expect.any(Number), revision: 0, whole: true, rows: [], hasTurn: false })
    expect(Number.isInteger(empty.now)).toBe(true)
    expect(Math.abs(empty.now - Date.now())).toBeLessThan(MINUTE)

    await put(backend, { rows: Object.entries({ kept: '1', changed: '1', deleted: '1', revived: '1' }) })
    await put(backend, { rows: Object.entries({ changed: '2', deleted: null, revived: null }) })
    await put(backend, { rows: Object.entries({ changed: '3', revived: '3' }) })
    await put(backend, {})
    while (await backend.tidy());

    const other = await open()
    const whole = { revision: 4, whole: true, count: 3, rows: { kept: '1', changed: '3', revived: '3' } }
    const part = { revision: 4, whole: false }
    expect(await changes(other, 0)).toEqual(whole)
    expect(await changes(other, 1)).toEqual({ ...part, count: 3, rows: { changed: '3', deleted: null, revived: '3' } })
    expect(await changes(other, 2)).toEqual({ ...part, count: 2, rows: { changed: '3', revived: '3' } })
    expect(await changes(other, 3)).toEqual({ ...part, count: 0, rows: {} })
    expect(await changes(other, 4)).toEqual({ ...part, count: 0, rows: {} })
    expect(await changes(other, 5)).toEqual(whole)
  })

  test('keys and values are kept exactly, whatever their text, size or number', async () => {
    const { backend } = await fresh()
    const texts = [
      '$set',
      'a.b',
      '__proto__',
      "'; --",
      '"{,}\\',
      'NULL',
      'é',
      'e\u0301',
      '😀',
      '\u00010041',
      'a',
      'A',
      'a ',
    ]
    const rows: Row[] = [
      ...texts.map((text): Row => [text, text]),
      ...Array.from({ length: 3000 }, (_, index): Row => [`many/${index}`, '{}']),
      [randomBytes(500).toString('hex'), ''],
    ]
    await put(backend, { rows })
    expect(sorted((await backend.look(0)).rows)).toEqual(sorted(rows))

    const large = `${'😀é'.repeat(3_000_000)}${randomBytes(100_000).toString('hex')}`
    await put(backend, { rows: [['large', large]] })
    expect((await backend.look(1)).rows.map(([key, value]) => [key, digest(value!)])).toEqual([
      ['large', digest(large)],
    ])
    await put(backend, { rows: [['large', 'small']] })
    expect((await backend.look(1)).rows).toEqual([['large', 'small']])
  })

  test('a commit that is not the next changes nothing, and one sent again is harmless', async () => {
    const { backend } = await fresh()
    const stray = (revision: number) =>
      commitOf(revision, { writer: 'stray', rows: [['stray', '1']], items: [item('s', 0, 'stray'), item('s', 5)] })
    expect(await backend.commit(stray(2))).toBe(false)
    const first = commitOf(1, { rows: [['row', '1']], items: [item('s', 0, 'first')] })
    expect(await backend.commit(first)).toBe(true)
    await backend.commit(first)
    expect(await backend.commit(stray(1))).toBe(false)
    expect(await backend.commit(stray(3))).toBe(false)
    await put(backend, { rows: [['row', '2']] })
    await backend.commit(first)

    expect(await changes(backend, 0)).toMatchObject({ revision: 2, count: 1, rows: { row: '2' } })
    expect(await textsOn(backend, 's')).toEqual(['first'])
  })

  test('of racing commits exactly one holds, and a look sees each whole or not at all', async () => {
    const { backend, open } = await fresh()
    const other = await open()
    const racers = [backend, backend, other, await open()]
    let racing = true
    const looking = (async () => {
      const copy = new Map<string, string | null>()
      for (let since = 0; racing; ) {
        const { revision, rows } = await other.look(since)
        expect(revision).toBeGreaterThanOrEqual(since)
        for (const [key, value] of rows) copy.set(key, value)
        if (revision > 0) expect([copy.get('a'), copy.get('z')]).toEqual([`${revision}`, `${revision}`])
        expect((await other.list({ shelf: 'won', from: 0, to: 100 }, 100)).length).toBeGreaterThanOrEqual(revision)
        since = revision
      }
    })()
    looking.catch(() => {})

    const winners: string[] = []
    try {
      for (let revision = 1; revision <= 20; revision++) {
        const rows = Object.entries({ a: `${revision}`, z: `${revision}` })
        const held = await Promise.all(
          racers.map((racer, index) =>
            racer.commit({ revision, writer: `w${index}`, rows, items: [item('won', revision, `w${index}`)] }),
          ),
        )
        expect(held.filter(Boolean)).toHaveLength(1)
        winners.push(`w${held.indexOf(true)}`)
      }
    } finally {
      racing = false
    }
    await looking
    expect(await textsOn(other, 'won')).toEqual(winners)
  })

  test('a turn holds other writers off until its holder commits, gives it back or lets it lapse', async () => {
    const { backend, open } = await fresh()
    const other = await open()
    const takes = async (through: Backend, writer: string, ms = MINUTE) =>
      (await through.look(0, { writer, ms })).hasTurn

    expect(await takes(backend, 'a')).toBe(true)
    expect(await takes(backend, 'a')).toBe(true)
    expect(await takes(other, 'b')).toBe(false)
    expect((await backend.look(0)).hasTurn).toBe(false)
    await takes(other, 'b', 0)
    expect(await other.commit(commitOf(1, { writer: 'b', rows: [['b', '1']], items: [item('s', 0)] }))).toBe(false)
    expect(await changes(other, 0)).toMatchObject({ revision: 0, count: 0 })
    expect(await textsOn(other, 's')).toEqual([])
    expect(await backend.commit(commitOf(1, { writer: 'a' }))).toBe(true)
    expect(await other.commit(commitOf(2, { writer: 'b' }))).toBe(true)

    expect(await other.look(2, { writer: 'b', ms: MINUTE })).toMatchObject({ revision: 2, hasTurn: true })
    await takes(other, 'b', 0)
    expect(await backend.commit(commitOf(3, { writer: 'a' }))).toBe(true)

    expect(await takes(backend, 'a', 50)).toBe(true)
    await expect.poll(() => other.commit(commitOf(4, { writer: 'b' })), { timeout: 10_000 }).toBe(true)
    expect(await takes(backend, 'a', 50)).toBe(true)
    await expect.poll(() => takes(other, 'b'), { timeout: 10_000 }).toBe(true)
    expect(await backend.commit(commitOf(5, { writer: 'a' }))).toBe(false)
  })

  test('of writers that ask for the turn at once, one gets it', async () => {
    const { backend, open } = await fresh()
    const askers = [backend, backend, await open()]
    for (let revision = 1; revision <= 5; revision++) {
      const looks = await Promise.all(askers.map((asker, index) => asker.look(0, { writer: `w${index}`, ms: MINUTE })))
      expect(looks.filter(({ hasTurn }) => hasTurn)).toHaveLength(1)
      const writer = `w${looks.findIndex(({ hasTurn }) => hasTurn)}`
      expect(await backend.commit(commitOf(revision, { writer }))).toBe(true)
    }
  })
}
