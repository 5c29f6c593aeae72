import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { sstScore } from '../../examples/change-detection/sst.js'
import { ndjson, type Printed, ROOT, Sandbox } from '../cli/sandbox.js'
import { publicData, rowsOf } from './data.js'

const example = (file: string): string => join(ROOT, 'examples/change-detection', file)
const RUN = ['run', example('change-detection.ts'), '--print', 'scores']
const DEFAULTS = { w: 20, n: 20, g: 10, r: 5 }

const scoresOf = (records: Printed[], sensor: string): number[] =>
  records.filter((record) => record.sensor === sensor).map(({ score }) => score)

function plainLoop(rows: Printed[]): number[] {
  const values = rows.map(({ value }) => value)
  return values.slice(48).map((_, first) => sstScore(values.slice(first, first + 49), DEFAULTS))
}

function plot(scores: Printed[], labels: string, series: string): string {
  const args = ['--import', 'tsx', example('plot.ts'), labels, series]
  return execFileSync(process.execPath, args, { cwd: ROOT, input: ndjson(scores), encoding: 'utf8' })
}

test.each([
  [1, [0.013482264, 0.055843692, 0.056575999, 0.106351152, 0.262328216, 0.057982582, 0.267843291]],
  [2, [0, 0.008354037, 0.007393967, 0.004238054, 0.181688512, 0.026805818, 0.00683424]],
])('with r = %i, each sensor gets the reference scores', async (r, expected) => {
  const rows = [1, 2, 3, 4, 5, 6, 7, 8, 1, 8, 1, 8, 1, 8].flatMap((value, index) => {
    const timestamp = new Date(Date.UTC(2025, 0, 1, index)).toISOString()
    return [`${timestamp},a,${value}`, `${timestamp},b,${-10 * value}`]
  })
  const sandbox = new Sandbox({ 'series.csv': ['timestamp,sensor,value', ...rows].join('\n') })
  const args = ['input=series.csv', 'w=3', 'n=3', 'g=3', `r=${r}`].flatMap((arg) => ['--arg', arg])
  const scores = await sandbox.records(...RUN, ...args)
  // A score does not depend on its series' scale.
  for (const sensor of ['a', 'b']) expect(scoresOf(scores, sensor)).toEqual(expected.map((z) => expect.closeTo(z, 8)))
})

test('a flat series scores 0', () => {
  for (const level of [0, 7]) expect(sstScore(Array(49).fill(level), DEFAULTS)).toBeCloseTo(0, 12)
})

test("on the sample, scores equal those of a plain loop, and only the pump's change stands out", async () => {
  const scores = await new Sandbox().records(...RUN)
  const rows = rowsOf(example('readings.csv'))
  for (const sensor of ['pump', 'fan']) {
    expect(scoresOf(scores, sensor)).toEqual(plainLoop(rows.filter((row) => row.sensor === sensor)))
  }
  const high = scores.filter(({ score }) => score > 0.05)
  expect(high.length).toBeGreaterThan(0)
  for (const { sensor, timestamp } of high) {
    expect([sensor, timestamp.$date >= '2025-03-01T01:30', timestamp.$date < '2025-03-01T02:10']).toEqual([
      'pump',
      true,
      true,
    ])
  }
  expect(plot(scores, example('labels.json'), 'pump').match(/class="label"/g)).toHaveLength(1)
})

test('on a real series, scores equal those of a plain loop, and are drawn against its labels', async ({ skip }) => {
  const series = 'realTraffic/speed_7578.csv'
  const csv = publicData(`nab/${series}`, skip)
  const scores = await new Sandbox().records(...RUN, '--arg', `input=${csv}`)
  expect(scoresOf(scores, 'sensor')).toEqual(plainLoop(rowsOf(csv)))
  const svg = plot(scores, publicData('nab/labels.json', skip), series)
  expect(svg.match(/class="label"/g)).toHaveLength(4)
  expect(svg).not.toContain('NaN')
})
