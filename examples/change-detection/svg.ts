import type { Score } from './change-detection.js'

/** A labelled stretch of time, in epoch milliseconds. */
export type Span = [number, number]

const WIDTH = 900
const LEFT = 70
const RIGHT = WIDTH - 20
const HEADING = 30
const PANEL = 120
const GAP = 26
const FIELDS = { value: '#555', score: '#1f5fbf' }

const escaped = (text: string): string => text.replace(/[<>&]/g, (mark) => `&#${mark.charCodeAt(0)};`)
const text = (x: number, y: number, words: string, anchor = 'start'): string =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}">${escaped(words)}</text>`
const figure = (value: number): string =>
  value && Math.abs(value) < 0.01 ? value.toExponential(1) : value.toPrecision(3)
const minuteOf = (time: number): string => new Date(time).toISOString().slice(0, 16).replace('T', ' ')

const extentOf = (values: number[]): Span => [
  values.reduce((a, b) => Math.min(a, b)),
  values.reduce((a, b) => Math.max(a, b)),
]

/** Maps an extent onto whole pixels. */
function scale([low, high]: Span, from: number, to: number): (value: number) => number {
  return (value) => Math.round(from + (to - from) * Math.min(1, Math.max(0, (value - low) / (high - low || 1))))
}

function panel(scores: Score[], field: keyof typeof FIELDS, top: number, x: (time: number) => number): string[] {
  const extent = extentOf(scores.map((score) => score[field]))
  const y = scale(extent, top + PANEL, top)
  // Each column of pixels shows its least and greatest, so that no peak is lost.
  const columns = new Map<number, Span>()
  for (const score of scores) {
    const column = x(score.timestamp.getTime())
    columns.set(column, extentOf([...(columns.get(column) ?? []), y(score[field])]))
  }
  const points = [...columns].sort(([a], [b]) => a - b).map(([at, [a, b]]) => `${at},${a} ${at},${b}`)
  return [
    `<polyline fill="none" stroke="${FIELDS[field]}" points="${points.join(' ')}"/>`,
    text(LEFT - 6, top + 8, figure(extent[1]), 'end'),
    text(LEFT - 6, top + PANEL / 2 + 4, field, 'end'),
    text(LEFT - 6, top + PANEL, figure(extent[0]), 'end'),
  ]
}

/** One sensor's values above its scores, with the labelled windows shaded. */
export function plotSvg(title: string, scores: Score[], windows: Span[]): string {
  const times = extentOf(scores.map(({ timestamp }) => timestamp.getTime()))
  const x = scale(times, LEFT, RIGHT)
  const bottom = HEADING + 2 * PANEL + GAP
  const shade = ([start, end]: Span): string =>
    `<rect class="label" x="${x(start)}" y="${HEADING}" width="${x(end) - x(start)}" height="${bottom - HEADING}" fill="#fde0c5"/>`
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + GAP}" font-family="sans-serif" font-size="12">`,
    `<title>${escaped(title)}</title>`,
    '<rect width="100%" height="100%" fill="white"/>',
    text(LEFT, 18, windows.length > 0 ? `${title} (shaded: labelled windows)` : title),
    ...windows.map(shade),
    ...panel(scores, 'value', HEADING, x),
    ...panel(scores, 'score', HEADING + PANEL + GAP, x),
    text(LEFT, bottom + 18, minuteOf(times[0])),
    text(RIGHT, bottom + 18, `${minuteOf(times[1])} UTC`, 'end'),
    '</svg>\n',
  ].join('\n')
}
