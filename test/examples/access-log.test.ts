import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT, Sandbox } from '../cli/sandbox.js'
import { printedDate, publicData, sortedLines } from './data.js'

const example = (file: string): string => join(ROOT, 'examples/access-log', file)

interface Request {
  client: string
  time: number
  status: number
}

function requestsIn(log: string): Request[] {
  const lines = readFileSync(log, 'utf8').trimEnd().split('\n')
  return lines.map((line) => ({
    client: line.split(' ')[0]!,
    time: Date.parse(line.split(/[[\]]/)[1]!.replace(':', ' ').replaceAll('/', ' ')),
    status: Number(/" (\d+) /.exec(line)![1]),
  }))
}

function plainLoop(requests: Request[]): { sessions: object[]; rates: object[] } {
  const sessions: { client: string; times: number[] }[] = []
  const minutes = new Map<number, number[]>()
  for (const { client, time, status } of requests.toSorted((a, b) => a.time - b.time)) {
    const latest = sessions.findLast((session) => session.client === client)
    if (latest && time - latest.times.at(-1)! < 30 * 60_000) latest.times.push(time)
    else sessions.push({ client, times: [time] })
    const minute = time - (time % 60_000)
    minutes.set(minute, [...(minutes.get(minute) ?? []), status])
  }
  return {
    sessions: sessions.map(({ client, times }) => ({
      client,
      start: printedDate(times[0]!),
      seconds: (times.at(-1)! - times[0]!) / 1000,
      requests: times.length,
    })),
    rates: Array.from(minutes, ([minute, statuses]) => {
      const errors = statuses.filter((status) => status >= 400).length
      return { minute: printedDate(minute), requests: statuses.length, errors, rate: errors / statuses.length }
    }),
  }
}

async function expectSameAsPlainLoop(log: string, flags: string[]): Promise<void> {
  const sandbox = new Sandbox()
  sandbox.env.WATERSHED_STORE = 'store'
  const requests = requestsIn(log)
  expect(requests.some(({ time }, index) => time < (requests[index - 1]?.time ?? 0) - 5000)).toBe(true)
  const { sessions, rates } = plainLoop(requests)
  const found = await sandbox.records('run', example('access-log.ts'), ...flags, '--print', 'sessions')
  expect(sortedLines(found)).toEqual(sortedLines(sessions))
  expect(await sandbox.records('read', 'error-rates')).toEqual(rates)
}

test('on the sample, sessions and error rates equal those of a plain loop', async () => {
  await expectSameAsPlainLoop(example('access.txt'), [])
})

test('on a real log that is out of order, sessions and error rates equal those of a plain loop', async ({ skip }) => {
  const log = publicData('logs/apache-access.log', skip)
  await expectSameAsPlainLoop(log, ['--arg', `input=${log}`])
})

test('a line in another format is a dead letter', async () => {
  const sandbox = new Sandbox({ 'mixed.log': `${readFileSync(example('access.txt'), 'utf8')}rebooting\n` })
  const outcome = await sandbox.call('run', example('access-log.ts'), '--arg', 'input=mixed.log')
  expect(outcome).toMatchObject({ status: 1, stderr: expect.stringContaining('1 record was dead in "parse"') })
})
