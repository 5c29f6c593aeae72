import { expect, test } from 'vitest'
import { cutsOf, type Standings } from '../../dist/manager/retention.js'
import type { Retention } from '../../dist/model/catalog.js'
import { BEGINNING, type Head } from '../../dist/model/log.js'
import { inputSpec, moduleSpec, progress } from '../store/contract/samples.js'

/** A module that reads `in`, with a group of slots at each of these sequences. */
function standings(retain: Retention, seqs: number[], head: Partial<Head> = {}): Standings {
  const at = (seq: number) => ({ in: { ...BEGINNING, seq } })
  const groups = seqs.map((seq) => ({ slots: [], positions: at(seq), endMark: 0, watermark: null }))
  return {
    now: 10_000,
    catalog: {
      version: 1,
      streams: [{ name: 'in', retain }],
      modules: [moduleSpec('a', { inputs: [inputSpec('in')] })],
    },
    heads: [{ stream: 'in', seq: 100, firstSeq: 0, bytes: 0, ...head } as Head],
    modules: [
      { name: 'a', instances: seqs.length > 0 ? [progress({ groups, positions: at(Math.max(...seqs)) })] : [] },
    ],
  }
}

test('the slowest slot, or a slower reader, bounds what may go', () => {
  const read = standings('until-read', [70, 30])
  expect(cutsOf(read, [], 0)).toMatchObject([{ unreadSeq: 30 }])
  expect(cutsOf(read, [{ stream: 'in', seq: 20 }], 0)).toMatchObject([{ unreadSeq: 20 }])
  expect(cutsOf(read, [{ stream: 'in', seq: undefined }], 0)).toEqual([])
})

test('a module that has never run holds all from its start', () => {
  expect(cutsOf(standings({ ageMs: 0 }, []), [], 0)).toEqual([])
})

test('the longer of the age and the grace counts', () => {
  const storedAt = (ageMs: number) => cutsOf(standings({ ageMs }, [100]), [], 2000)[0]!.storedAt
  expect([storedAt(0), storedAt(5000)]).toEqual([8001, 5001])
})

test('a size also bounds entries that have no bytes', () => {
  expect(cutsOf(standings({ bytes: 64 }, [100]), [], 0)).toEqual([])
  const [cut] = cutsOf(standings({ bytes: 64 }, [3e6], { seq: 3e6 }), [], 0)
  expect(cut!.size!.surplusSeq).toBe(2e6 - 2)
})

test('shed records stay until they have been brought back', () => {
  const of = (shed: number) => {
    const { catalog, heads, ...rest } = standings({ ageMs: 1 }, [])
    const modules = [{ name: 'job', instances: [], redriven: { shed } }]
    const streams = catalog.streams.map((stream) => ({ ...stream, name: 'job.shed' }))
    return {
      ...rest,
      modules,
      catalog: { ...catalog, streams },
      heads: [{ ...heads[0]!, stream: 'job.shed', offset: 5 }],
    }
  }
  expect([0, Number.MAX_SAFE_INTEGER].map((shed) => cutsOf(of(shed), [], 0).length)).toEqual([0, 1])
})
