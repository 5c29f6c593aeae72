import { expect, test } from 'vitest'
import { Cell } from '../../dist/instance/state/cell.js'
import { timerHash } from '../../dist/instance/time/timer-hash.js'
import { Timers } from '../../dist/instance/time/timers.js'
import { randomFrom, range } from './kit.js'

test('timers that are set, moved and cleared come up as a search of all would find them', () => {
  const random = randomFrom(1)
  const below = (limit: number): number => Math.floor(random() * limit)
  const timers = new Timers('eventTimer', 'eventQueued')
  const cells = range(20).map((key) => new Cell(key, key, 0))
  for (let step = 0, time = 0; step < 20_000; step++) {
    if (below(3) === 0) time = below(8)
    if (below(3) > 0) timers.set(cells[below(20)]!, below(8) === 0 ? undefined : time)
    else {
      const earliest = Math.min(...cells.map((cell) => cell.eventTimer ?? Number.POSITIVE_INFINITY))
      const cell = timers.take(time)
      expect(cell?.eventTimer).toBe(earliest <= time ? earliest : undefined)
      if (cell) timers.set(cell, below(4) === 0 ? cell.eventTimer : undefined)
    }
  }
})

test('timers of different keys, parts and clocks have different hashes', () => {
  const ids = [null, 'null', true, false, '', 0.5, ...range(100), ...range(100).map(String)]
  const cells = ids.flatMap((id) => [undefined, 0, 1, 852_033_600].map((part) => new Cell(id, id, 0, part)))
  const hashes = cells.flatMap((cell) => [timerHash('event', cell), timerHash('wall', cell)])
  expect(new Set(hashes).size).toBe(hashes.length)
})
