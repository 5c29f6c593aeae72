import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import Papa from 'papaparse'
import { stemmer } from 'stemmer'
import { expect, test } from 'vitest'
import type { Word, WordCount } from '../../examples/tag-cloud/streams.js'
import { cloudSvg, mostUsed } from '../../examples/tag-cloud/svg.js'
import { wordsOf } from '../../examples/tag-cloud/words.js'
import { type Printed, ROOT, Sandbox } from '../cli/sandbox.js'
import { publicData } from './data.js'

const example = (file: string): string => join(ROOT, 'examples/tag-cloud', file)
const CLOUD = [example('tag-cloud.ts'), '--arg', 'output=cloud.svg']

function wordsInCsv(path: string): Word[] {
  const { data } = Papa.parse<{ text: string }>(readFileSync(path, 'utf8'), { header: true, skipEmptyLines: true })
  return data.flatMap(({ text }) => [...wordsOf(text)])
}

function plainLoop(words: string[]): { totals: Map<string, number>; reports: WordCount[] } {
  const totals = new Map<string, number>()
  const reports: WordCount[] = []
  for (const word of words) {
    const count = (totals.get(word) ?? 0) + 1
    totals.set(word, count)
    if (count % 25 === 0) reports.push({ word, count })
  }
  return { totals, reports }
}

const sorted = (reports: WordCount[]): string[] => reports.map(({ word, count }) => `${word} ${count}`).sort()

async function expectSameAsPlainLoop(csv: string, flags: string[]): Promise<void> {
  const sandbox = new Sandbox()
  sandbox.env.WATERSHED_STORE = 'store'
  const expected = plainLoop(wordsInCsv(csv).map(({ word }) => word))
  const totals = Array.from(expected.totals, ([word, count]) => ({ word, count }))
  expect(expected.reports.length).toBeGreaterThan(0)
  expect(sorted(await sandbox.records('run', ...CLOUD, ...flags, '--print', 'counts'))).toEqual(
    sorted(expected.reports),
  )
  expect(sorted(await sandbox.records('read', 'totals'))).toEqual(sorted(totals))
  expect(readFileSync(sandbox.path('cloud.svg'), 'utf8')).toBe(cloudSvg(mostUsed(totals)))
}

test('on the sample, the counts and the picture equal those of a plain loop', async () => {
  await expectSameAsPlainLoop(example('posts.csv'), [])
})

test('on 8,000 real tweets, the counts and the picture equal those of a plain loop', async ({ skip }) => {
  const tweets = publicData('tweets/fight-night.csv', skip)
  await expectSameAsPlainLoop(tweets, ['--arg', `input=${tweets}`])
})

test.each([
  ['notes.txt', 'Rain, more rain\n', []],
  ['notes.ndjson', '{"body":"Rain, more rain"}\n', ['--arg', 'field=body']],
])('it counts the words of %s', async (name, text, flags) => {
  const sandbox = new Sandbox({ [name]: text })
  const totals = await sandbox.records('run', ...CLOUD, '--arg', `input=${name}`, ...flags, '--print', 'totals')
  expect(totals).toEqual([{ word: 'rain', count: 2 }])
})

test('the stemmer joins a running host, and counts filtered history and live words once each', async () => {
  const sandbox = new Sandbox()
  const live = 'Floods again, and the café is flooding #flood'
  await sandbox.ok('start', ...CLOUD, '--detach')
  await sandbox.ok('wait')
  await sandbox.ok('add', example('stems.ts'))
  await sandbox.write('posts', [{ text: live }])
  await sandbox.ok('wait')

  const kept = [...wordsInCsv(example('posts.csv')), ...wordsOf(live)].filter(
    ({ word, hashtag }) => !hashtag && /^[a-z]+$/.test(word),
  )
  const states: Printed[] = await sandbox.json('state', 'count-stems')
  expect(new Map(states.map(({ key, state }) => [key, state.count]))).toEqual(
    plainLoop(kept.map(({ word }) => stemmer(word))).totals,
  )
})

test('links, mentions and stop words are not words', () => {
  expect([...wordsOf('RT @desk: It’s the RIVER &amp; the café https://example.com/a #Storm')]).toEqual([
    { word: 'river', hashtag: false },
    { word: 'café', hashtag: false },
    { word: 'storm', hashtag: true },
  ])
})

test('markup in a word is drawn as text', () => {
  const svg = cloudSvg([{ word: '<b>&"\u0000', count: 1 }])
  expect(svg).toContain('>&#60;b&#62;&#38;&#34;<')
  expect(svg).not.toContain('<b>')
})
