// For a longer run: WATERSHED_KILL_SEEDS=1-50 npx vitest run test/engine/kill.test.ts
import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import { groupBy, ndjson, randomFrom, range, test } from './kit.js'

const SEEDS = (process.env.WATERSHED_KILL_SEEDS ?? '1').split(',').flatMap((part) => {
  const [first, last = first] = part.split('-').map(Number)
  return range(last! - first! + 1, first)
})
const KILLS = 8
const LINES = 12_000

// Until the file "hurry" exists, every stage dawdles, so that each kill finds all of them at work.
const JOB = `
  const dawdle = (ms) => fs.existsSync(here('hurry')) ? undefined : sleep(ms)
  export const read = fileSource({ name: 'read', path: here('lines.ndjson'), output: 'lines' })
  export const ticks = defineSource({ name: 'ticks', output: 'ticks', finite: true, async *read({ position = 0 }) {
    for (let n = position; n < 3000; n++) { yield { records: [{ n }], position: n + 1 }; await dawdle(2) }
  } })
  export const split = defineModule({
    name: 'split', input: 'lines', output: 'words',
    process({ n, text }, { emit, announce }) {
      text.split(' ').forEach((word, place) => emit({ word, at: n * 10 + place }))
      if (n % 500 === 0) announce({})
      if (n % 97 === 0) throw new Error('unlucky line')
      if (n % 3 === 0) return dawdle(1)
    },
  })
  export const count = defineModule({
    name: 'count', input: { stream: 'words', key: 'word' }, output: ['counts', 'totals'], concurrency: 3,
    state: () => ({ count: 0, places: [] }), broadcastState: () => ({ announced: 0 }),
    onAnnounce(_, { broadcastState }) { broadcastState.announced++ },
    async process({ word, at }, { state, emitTo }) {
      state.places.push(at)
      emitTo('counts', { word, at, count: ++state.count })
      if (at % 7 === 0) await dawdle(1)
      if (at % 101 === 0) throw new Error('unlucky word')
    },
    onEnd({ key, state, broadcastState, emitTo }) { emitTo('totals', { word: key, count: state.count, ...broadcastState }) },
  })
  export const deal = defineModule({ name: 'deal', input: 'ticks', output: 'dealt', process(record, { emit }) { emit(record) } })
  export const saveCounts = fileSink({ name: 'save-counts', input: 'counts', path: here('counts.ndjson') })
  export const saveDealt = fileSink({ name: 'save-dealt', input: 'dealt', path: here('dealt.csv') })`

function plainLoop(lines: { n: number; text: string }[]) {
  const kept = lines.filter(({ n }) => n % 97 !== 0)
  const words = kept.flatMap(({ n, text }) => text.split(' ').map((word, place) => ({ word, at: n * 10 + place })))
  const counts = groupBy(
    words.filter(({ at }) => at % 101 !== 0),
    ({ word }) => word,
  ).map((group) => group.map((record, index) => ({ ...record, count: index + 1 })))
  return {
    words,
    counts: counts.sort((a, b) => byWord(a[0]!, b[0]!)),
    announced: kept.filter(({ n }) => n % 500 === 0).length,
  }
}

const byWord = (a: Record<string, unknown>, b: Record<string, unknown>): number =>
  String(a.word) < String(b.word) ? -1 : 1

test.for(SEEDS)(
  'a host killed at random moments, with rescales between, loses and doubles nothing (seed %i)',
  { timeout: 180_000 },
  async (seed, { lab, ws }) => {
    const random = randomFrom(seed)
    const below = (end: number): number => Math.floor(random() * end)
    const lines = range(LINES).map((n) => ({
      n,
      text: range(1 + below(5))
        .map(() => `w${below(1 + below(400))}`)
        .join(' '),
    }))
    lab.file('lines.ndjson', ndjson(lines))
    await ws.add(lab.modules(JOB))

    const rescale = () => ws.scale(below(3) ? 'count' : 'deal', 1 + below(3))
    for (const _ of range(KILLS)) {
      const before = await lab.count('counts')
      const host = lab.command('start')
      // Most kills wait for work to be under way, however slow the machine. The rest strike during the start.
      const patient = below(4) > 0
      while (patient && (await lab.count('counts')) === before && (await lab.count('totals')) === 0) {
        expect(host.child.exitCode, host.output()).toBeNull()
        await sleep(20)
      }
      await sleep(below(300))
      if (below(2)) await rescale()
      await sleep(below(200))
      host.child.kill('SIGKILL')
      await host.ended
      expect(host.output()).not.toContain('failed')
      await rescale()
    }
    lab.file('hurry', '')
    const host = lab.command('start')
    await ws.wait({ timeout: '100s' }).catch((error) => expect.fail(`${error.message}\n${host.output()}`))

    const expected = plainLoop(lines)
    const counts = await lab.read('counts')
    const dealt = await lab.column('dealt')
    expect(ndjson(await lab.read('lines'))).toBe(ndjson(lines))
    expect(ndjson(await lab.read('words'))).toBe(ndjson(expected.words))
    expect(
      ndjson(
        groupBy(counts, ({ word }) => word)
          .sort((a, b) => byWord(a[0]!, b[0]!))
          .flat(),
      ),
    ).toBe(ndjson(expected.counts.flat()))
    expect(await ws.state('count')).toEqual(
      expected.counts.map((group) => ({
        key: group[0]!.word,
        state: { count: group.length, places: group.map(({ at }) => at) },
      })),
    )
    expect((await lab.read('totals')).sort(byWord)).toEqual(
      expected.counts.map((group) => ({ word: group[0]!.word, count: group.length, announced: expected.announced })),
    )
    expect(await lab.column('split.dead', 'offset')).toEqual(range(LINES).filter((n) => n % 97 === 0))
    expect(await lab.count('count.dead')).toBe(expected.words.length - counts.length)
    expect(dealt.toSorted((a, b) => a - b)).toEqual(range(3000))
    expect(lab.text('counts.ndjson')).toBe(ndjson(counts))
    expect(lab.text('dealt.csv').trim().split(/\r?\n/)).toEqual(['n', ...dealt.map(String)])
  },
)
