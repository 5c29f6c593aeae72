import { ticks } from 'd3-array'
import { figure } from '../../manager/policies/figures.js'
import type { Trial } from '../../manager/simulator/sweep.js'
import type { Outcome } from '../../manager/simulator/tally.js'
import type { Moment } from '../../manager/simulator/timeline.js'
import { digits } from '../wording.js'
import { type Point, svgOf } from './chart.js'
import { time, unitFor } from './report.js'

const [BLUE, GREEN, RED] = ['#2563b0', '#1b8563', '#c8492b']

export function plotRun([title, conditions]: [string, string], run: Outcome): string {
  const unit = unitFor(run.seconds)
  const waitUnit = unitFor(Math.max(...run.timeline.map(({ waitSeconds }) => waitSeconds ?? 0)))
  const steps = (heightOf: (moment: Moment) => number | null): Point[][] => {
    const lines: Point[][] = [[]]
    for (const moment of run.timeline) {
      const y = heightOf(moment)
      const { atSeconds, seconds } = moment
      if (y === null) lines.push([])
      else lines.at(-1)!.push([atSeconds / unit.seconds, y], [(atSeconds + seconds) / unit.seconds, y])
    }
    return lines.filter((line) => line.length > 0)
  }
  const to = run.seconds / unit.seconds
  const results = [
    `Mean wait ${time(run.meanWaitSeconds)}`,
    `p99 latency ${time(run.p99LatencySeconds)}`,
    `utilisation ${figure(run.utilisation * 100)}%`,
    `${digits(run.instanceSeconds)} instance-seconds`,
  ]
  return svgOf({
    title,
    notes: [conditions, results.join(', ')],
    axis: {
      title: `Time (${unit.name}); each value is a mean over ${time(run.timeline[0]!.seconds)}`,
      from: 0,
      to,
      ticks: ticks(0, to, 10),
      scale: (x) => x,
    },
    panels: [
      { title: 'Load (records/s)', colour: BLUE, style: 'area', lines: steps((each) => each.arrivalsPerSecond) },
      {
        title: 'Instances',
        colour: GREEN,
        style: 'area',
        wholeTicks: true,
        lines: steps(({ instances }) => Number(instances.toFixed(3))),
      },
      {
        title: `Wait, by time of arrival (${waitUnit.name})`,
        colour: RED,
        style: 'area',
        lines: steps(({ waitSeconds }) => waitSeconds && waitSeconds / waitUnit.seconds),
      },
    ],
  })
}

export function plotSweep(
  [title, conditions]: [string, string],
  trials: readonly Trial[],
  goal?: { waitMs: number; best: Trial | undefined },
): string {
  const sizes = trials.map(({ buffer }) => buffer)
  const [from, to] = [sizes[0]!, sizes.at(-1)!]
  const scale = to / from > 20 ? Math.log : (x: number): number => x
  const apart = (scale(to) - scale(from)) / 50
  const labelled: number[] = []
  for (const size of sizes) if (!(scale(size) - scale(labelled.at(-1)!) < apart)) labelled.push(size)
  const unit = unitFor(Math.max(...trials.map(({ outcome }) => outcome.meanWaitSeconds)))
  const line = (heightOf: (outcome: Outcome) => number): Point[] =>
    trials.map(({ buffer, outcome }) => [buffer, heightOf(outcome)])
  const close = (points: Point[]): { lines: Point[][]; least: number } => ({
    lines: [points],
    least: Math.min(...points.map(([, y]) => y)),
  })
  const least = Math.min(...trials.map(({ outcome }) => outcome.instanceSeconds))
  const verdict = goal?.best ? `The cheapest size that meets the goal is ${goal.best.buffer}` : 'No size meets the goal'
  return svgOf({
    title,
    notes: goal ? [conditions, verdict] : [conditions],
    axis: { title: `Buffer size${scale === Math.log ? ' (logarithmic)' : ''}`, from, to, ticks: labelled, scale },
    mark: goal?.best?.buffer,
    panels: [
      {
        title: `Mean wait (${unit.name})`,
        colour: RED,
        style: 'dots',
        lines: [line((each) => each.meanWaitSeconds / unit.seconds)],
        limit: goal && { y: goal.waitMs / 1000 / unit.seconds, label: `goal: ${time(goal.waitMs / 1000)}` },
      },
      { title: 'Utilisation (%)', colour: BLUE, style: 'dots', ...close(line((each) => each.utilisation * 100)) },
      {
        title: 'Instance-seconds, over the least (%)',
        colour: GREEN,
        style: 'dots',
        lines: [line((each) => (each.instanceSeconds / least - 1) * 100)],
      },
    ],
  })
}
