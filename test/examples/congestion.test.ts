import { join } from 'node:path'
import { expect, test } from 'vitest'
import { type Printed, ROOT, Sandbox } from '../cli/sandbox.js'
import { printedDate, publicData, rowsOf, sortedLines } from './data.js'

const example = (file: string): string => join(ROOT, 'examples/congestion', file)

function plainLoop(csv: string): Printed[] {
  const groups = new Map<string, number[]>()
  for (const { time, speed, highway, direction, position } of rowsOf(csv)) {
    const minute = printedDate(Math.floor(time / 60) * 60_000)
    const group = JSON.stringify({ highway, direction, segment: Math.floor(position / 5280), minute })
    groups.set(group, [...(groups.get(group) ?? []), speed])
  }
  return Array.from(groups, ([group, speeds]) => ({
    ...JSON.parse(group),
    reports: speeds.length,
    meanSpeed: speeds.reduce((sum, speed) => sum + speed) / speeds.length,
  }))
}

async function expectSameAsPlainLoop(csv: string, threshold: number, flags: string[]): Promise<Sandbox> {
  const sandbox = new Sandbox()
  sandbox.env.WATERSHED_STORE = 'store'
  const speeds = plainLoop(csv)
  const slow = speeds.filter(({ meanSpeed }) => meanSpeed < threshold)
  expect(slow.length).toBeGreaterThan(0)
  const alerts = await sandbox.records('run', example('congestion.ts'), ...flags, '--print', 'alerts')
  expect(sortedLines(alerts)).toEqual(sortedLines(slow))
  expect(sortedLines(await sandbox.records('read', 'speeds'))).toEqual(sortedLines(speeds))
  return sandbox
}

test('on the sample, speeds and alerts equal those of a plain loop, and an alert leads to a line in the jam', async () => {
  const sandbox = await expectSameAsPlainLoop(example('reports.csv'), 40, [])
  const [alert, , report] = await sandbox.records('trace', 'alerts', '0')
  expect(rowsOf(example('reports.csv'))[report.origin.line - 2]).toEqual(report.record)
  expect([alert.record.segment, Math.floor(report.record.position / 5280)]).toEqual([3, 3])
})

test('on Linear Road reports, speeds and alerts equal those of a plain loop', async ({ skip }) => {
  const csv = publicData('linear-road/position-reports.csv', skip)
  await expectSameAsPlainLoop(csv, 30, ['--arg', `input=${csv}`, '--arg', 'threshold=30'])
})
