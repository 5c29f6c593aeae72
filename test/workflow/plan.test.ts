import { describe, expect, test } from 'vitest'
import { defineWorkflow, type WorkflowOptions } from '../../dist/define/workflow.js'
import { nameOfKey, type Statistics } from '../../dist/model/collection.js'
import { UsageError } from '../../dist/model/errors.js'
import type { Head } from '../../dist/model/log.js'
import type { Cluster, CollectionOutline, WorkflowRun } from '../../dist/model/workflow.js'
import { outlineOf } from '../../dist/workflow/outline.js'
import { planWorkflow } from '../../dist/workflow/plan/plan.js'
import { mustEmpty, type StreamMark } from '../../dist/workflow/run/stream-output.js'
import { range } from '../engine/kit.js'
import { spec } from '../manager/specs.js'
import { by } from './kit.js'

const call = (): void => {}
const each = { input: 'in', each: call }
const all = { input: 'in', all: call }
const group = { input: 'in', groupBy: ['k'], group: call }
const [FILE, TABLE] = [{ file: 'in.csv' }, { postgres: 'postgres://127.0.0.1/db', table: 't' }]
const DOCUMENTS = { mongodb: 'mongodb://127.0.0.1/db', collection: 'c' }

interface Given extends Partial<Cluster> {
  collections?: WorkflowOptions['collections']
  /** Of the collection "in". */
  found?: Partial<Statistics>
}

function planOf(activities: WorkflowOptions['activities'], { collections, found, ...cluster }: Given = {}) {
  const { outline } = outlineOf(defineWorkflow({ name: 'flow', collections, activities }), {})
  const statistics = { objects: 100, fields: ['k', 'time', 'amount'], layout: null, ...found }
  const plan = planWorkflow(outline, new Map([['in', statistics]]), { nodes: 4, manyMachines: false, ...cluster })
  const collection = (wanted: string) => plan.collections.find(({ name }) => name === wanted)!
  const [first] = plan.activities
  return { ...plan, collection, first: first!, sizes: first!.shares?.map(({ objects }) => objects) }
}

function groupsOf(sizes: number[]): Partial<Statistics> {
  const ranges = sizes.map((objects, k) => ({ from: [k], objects }))
  return { objects: sizes.reduce((a, b) => a + b), keys: { [nameOfKey(by('k'))]: { ranges, exact: true } } }
}

function refusalOf(work: () => unknown): string {
  try {
    work()
  } catch (error) {
    expect(error).toBeInstanceOf(UsageError)
    return (error as Error).message
  }
  return 'accepted'
}

describe('replicas', () => {
  test('each gets equal stretches on every node, as near as its input can be cut, and all gets one', () => {
    expect(planOf({ each }, { nodes: 3 }).first.shares!.flatMap(({ pieces }) => pieces)).toMatchObject([
      { from: 0, to: 33 },
      { from: 33, to: 67 },
      { from: 67, to: 100 },
    ])
    expect(planOf({ each }, { found: { cuts: [0, 45, 80] } }).sizes).toEqual([45, 35, 20])
    expect(planOf({ each }, { found: { objects: 2 } }).sizes).toEqual([1, 1])
    expect(planOf({ group }, { found: { objects: 0, fields: [] } }).sizes).toEqual([0])
    expect(planOf({ all }).first).toMatchObject({ replicas: 1, shares: [{ objects: 100 }] })
  })

  test.each([
    [1, 4, 1],
    [3, 4, 3],
    [6, 4, 4],
    [6, 9, 6],
    [6, 1, 1],
    [200, 9, 9],
  ])('%i groups on %i nodes get %i', (groups, nodes, replicas) => {
    expect(planOf({ group }, { nodes, found: groupsOf(range(groups, 1)) }).first.replicas).toBe(replicas)
  })

  test('groups are balanced by size, in pieces that leave no key out', () => {
    expect(planOf({ group }, { nodes: 2, found: groupsOf([10, 20, 90, 30, 30]) }).sizes).toEqual([90, 90])
    const { first, sizes } = planOf({ group }, { found: groupsOf(range(200, 1)) })
    expect(Math.max(...sizes!) / Math.min(...sizes!)).toBeLessThan(1.15)
    expect(sizes!.reduce((a, b) => a + b)).toBe(20_100)
    const pieces = first.shares!.flatMap((share) => share.pieces).sort((a, b) => a.number - b.number)
    expect([...pieces.map(({ from }) => from), undefined]).toEqual([undefined, ...pieces.map(({ to }) => to)])
  })

  test('stages follow the collections, and shares wait for an input that has yet to be made', () => {
    const { activities } = planOf({
      last: { ...group, input: 'x', uses: ['y'] },
      left: { ...each, output: 'x' },
      right: { ...all, output: 'y' },
    })
    expect(activities).toMatchObject([
      { name: 'left', stage: 1, after: [] },
      { name: 'right', stage: 1, after: [] },
      { name: 'last', stage: 2, after: ['left', 'right'], replicas: 4, shares: null },
    ])
  })
})

describe('collections', () => {
  test('an index holds groupBy and then orderBy, and serves every order that it starts with', () => {
    const plan = planOf(
      {
        long: { ...group, select: ['amount'], orderBy: ['k', { desc: 'time' }] },
        short: group,
        other: { ...all, orderBy: [{ desc: 'k' }] },
        each,
      },
      { collections: { in: TABLE }, found: { sortable: ['k', 'time'] } },
    )
    expect(plan.collection('in')).toMatchObject({ loaded: false, indexes: [by('k', '-time'), by('-k')] })
    expect(plan.first.select).toEqual(['amount', 'k', 'time'])
  })

  test('an output lies by range if it is grouped, and else by hash, unless another way is asked for', () => {
    const way = (grouped: boolean, own?: 'hash' | 'range' | { range: string[] }, distribution?: 'hash' | 'range') =>
      planOf(
        { make: { ...each, output: 'out' }, take: { ...(grouped ? group : all), input: 'out' } },
        { collections: { out: { ...DOCUMENTS, distribution: own } }, distribution },
      ).collection('out').distribution
    const [hash, byKey] = [{ by: 'hash' }, { by: 'range', fields: ['k'] }]
    expect([way(true), way(true, 'range', 'hash'), way(false, { range: ['k'] })]).toEqual([byKey, byKey, byKey])
    expect([way(false), way(true, 'hash'), way(true, undefined, 'hash')]).toEqual([hash, hash, hash])
    expect(refusalOf(() => way(false, 'range'))).toMatch(/"out".*no activity groups it/)
  })

  test.each<[string, WorkflowOptions['activities'], Given, boolean]>([
    ['a file that is read once', { each }, { collections: { in: FILE } }, false],
    ['a file that two read', { each, all }, { collections: { in: FILE } }, true],
    ['a file that is grouped', { group }, { collections: { in: FILE } }, true],
    ['a file that other machines lack', { each }, { collections: { in: FILE }, manyMachines: true }, true],
    ['a stream', { group, all }, { manyMachines: true }, false],
    ['a table that two read', { group, all }, { collections: { in: TABLE }, found: { sortable: ['k'] } }, false],
    ['a table that sorts otherwise', { group }, { collections: { in: TABLE }, found: { sortable: [] } }, true],
    ['a view', { each }, { collections: { in: TABLE }, found: { unsteady: true } }, true],
  ])('whether it is loaded into the store: %s', (_title, activities, given, loaded) => {
    expect(planOf(activities, given).collection('in')).toMatchObject(loaded ? { loaded, indexes: [] } : { loaded })
  })

  test('one that no activity names is warned of', () => {
    const definition = defineWorkflow({ name: 'flow', collections: () => ({ inn: FILE }), activities: { each } })
    expect(outlineOf(definition, {}).warnings).toEqual([expect.stringMatching(/"inn".*"in"/)])
  })
})

test.each<[WorkflowOptions['activities'], Given, RegExp]>([
  [{ a: { ...each, uses: ['y'], output: 'x' }, b: { ...each, input: 'x', output: 'y' } }, {}, /"a" → "b" → "a".*cycle/],
  [{ a: { ...each, output: 'in' } }, {}, /"a" → "a".*cycle/],
  [{ a: { ...each, output: 'x' }, b: { ...all, output: 'x' } }, {}, /"a" and "b" both write "x"/],
  [{ a: { ...each, select: ['amuont'] } }, {}, /"a" has "amuont" in "select".*"amount"/],
  [{ a: { ...group, groupBy: ['shop'] } }, {}, /"a" has "shop" in "groupBy".*"in"/],
  [{ a: { ...all, orderBy: [{ desc: 'time.hour' }] } }, {}, /"time.hour" in "orderBy".*top-level/],
  [{ a: { ...each, uses: ['in'] } }, { found: { objects: 1_000_001 } }, /"a" uses "in", which has 1000001/],
  [{ each }, { collections: { in: { temporary: true } } }, /"in" is temporary, but no activity writes it/],
  [{ a: { ...each, output: 'x' } }, { collections: { in: FILE, x: FILE } }, /"x" and "in" are both the file/],
  [{ each }, { collections: { in: { table: 't' } as never } }, /"in" must be \{ file \}/],
  [{ each }, { collections: { in: { ...FILE, ifExists: 'append' as never } } }, /"in".*ifExists/],
])('a plan is refused by name (%#)', (activities, given, message) => {
  expect(refusalOf(() => planOf(activities, given))).toMatch(message)
})

test.each<[object, RegExp]>([
  [{ name: undefined }, /name/],
  [{ name: 'a/b' }, /name/],
  [{ activities: {} }, /at least one activity/],
  [{ activities: { 'a/b': each } }, /activities/],
  [{ colections: {} }, /"colections".*"collections"/],
  [{ collections: async () => ({}) }, /collections/],
  [{ activities: { a: { input: 'in' } } }, /"a" has no function/],
  [{ activities: { a: { ...each, ...all } } }, /"a" has "each" and "all"/],
  [{ activities: { a: { input: 'in', group: call } } }, /"a" has "group" but no "groupBy"/],
  [{ activities: { a: { ...each, groupBy: ['k'] } } }, /"a" has "groupBy".*not "each"/],
  [{ activities: { a: { ...group, groupBy: [] } } }, /"a".*groupBy/],
  [{ activities: { a: { each: call } } }, /"a".*input/],
  [{ activities: { a: { ...each, input: ['x', 'y'] } } }, /"a".*one collection/],
  [{ activities: { a: { ...each, select: 'k' } } }, /"a".*select/],
  [{ activities: { a: { ...each, orderBy: [{ asc: 'k' }] } } }, /"a".*orderBy/],
  [{ activities: { a: { ...each, orderby: ['k'] } } }, /"orderby".*"orderBy"/],
])('a definition is refused by the name of its option (%#)', (options, message) => {
  expect(refusalOf(() => defineWorkflow({ name: 'flow', activities: { each }, ...options }))).toMatch(message)
})

describe('an output stream', () => {
  const own = { stream: 'out', offset: 5, clears: 1 }
  function empties(ifExists: CollectionOutline['ifExists'], mark?: StreamMark, catalog = {}, offset = 5): boolean {
    const output = { name: 'out', kind: 'stream', place: 'out', ifExists } as const
    const head = { stream: 'out', offset, clears: 1 } as Head
    return mustEmpty('flow', output, mark, head, { version: 1, modules: [], streams: [], ...catalog })
  }

  test("is emptied only if it is the workflow's own and unchanged, or that is asked for", () => {
    expect([empties('fail', own), empties('replace')]).toEqual([true, true])
    expect([empties('fail', undefined, {}, 0), empties('append'), empties('append', own)]).toEqual([
      false,
      false,
      false,
    ])
    for (const mark of [undefined, { ...own, offset: 4 }, { ...own, clears: 0 }, { ...own, stream: 'other' }])
      expect(refusalOf(() => empties('fail', mark))).toMatch(/"out", which holds records that it did not write/)
  })

  test('can only be appended to while another reads it', () => {
    const rival = { name: 'rival', state: 'running', reads: ['out'] } as WorkflowRun
    for (const catalog of [{ modules: [spec('rival', ['out'])] }, { workflows: [rival] }]) {
      expect(refusalOf(() => empties('replace', own, catalog))).toMatch(/"rival".*'append'/)
      expect(empties('append', own, catalog)).toBe(false)
    }
    expect(empties('fail', own, { workflows: [{ ...rival, state: 'done' }] })).toBe(true)
  })

  test('may have no other writer, schema or event time', () => {
    expect(refusalOf(() => empties('append', own, { modules: [spec('rival', [], ['out'])] }))).toContain(
      '"rival" writes too',
    )
    for (const [fields, fact] of [
      [{ hasSchema: true }, 'a schema'],
      [{ time: {} }, 'event time'],
    ] as const)
      expect(refusalOf(() => empties('append', own, { streams: [{ name: 'out', ...fields }] }))).toContain(fact)
  })
})
