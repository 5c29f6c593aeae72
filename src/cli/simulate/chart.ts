// Panels, one above another, on one horizontal axis, as SVG.
import { nice, ticks } from 'd3-array'
import { printable } from '../wording.js'

export type Point = [x: number, y: number]

export interface Panel {
  title: string
  /** Each unbroken run of points. */
  lines: Point[][]
  style: 'area' | 'line' | 'dots'
  colour: string
  /** The axis starts at 0, unless this is given. */
  least?: number
  wholeTicks?: boolean
  /** A dashed horizontal rule. */
  limit?: { y: number; label: string }
}

export interface Chart {
  title: string
  notes: string[]
  axis: { title: string; from: number; to: number; ticks: number[]; scale(x: number): number }
  panels: Panel[]
  /** A dashed vertical rule through all panels. */
  mark?: number
}

const [WIDTH, LEFT, RIGHT] = [860, 70, 830]
const [PLOT_HEIGHT, PANEL_HEIGHT, NOTE_HEIGHT] = [120, 165, 19]
const [INK, FAINT, GRID] = ['#1f2933', '#5f6b7a', '#e1e5ea']

export function svgOf({ title, notes, axis, panels, mark }: Chart): string {
  const [from, to] = [axis.scale(axis.from), axis.scale(axis.to)]
  const xOf = (x: number): number => LEFT + (to > from ? (axis.scale(x) - from) / (to - from) : 0.5) * (RIGHT - LEFT)
  const top = 76 + notes.length * NOTE_HEIGHT
  const bottom = top + (panels.length - 1) * PANEL_HEIGHT + PLOT_HEIGHT
  const height = bottom + 54
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}"` +
      ` role="img" font-family="system-ui, Helvetica, Arial, sans-serif" font-size="12" fill="${FAINT}">`,
    `<title>${escaped(title)}</title>`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(LEFT, 30, title, `font-size="17" font-weight="600" fill="${INK}"`),
    ...notes.map((note, line) => text(LEFT, 51 + line * NOTE_HEIGHT, note)),
    ...panels.flatMap((panel, index) => {
      const y = top + index * PANEL_HEIGHT
      return [
        ...axis.ticks.map((x) => rule([xOf(x), y], [xOf(x), y + PLOT_HEIGHT], GRID)),
        ...drawPanel(panel, y, xOf),
        ...(mark === undefined ? [] : [rule([xOf(mark), y], [xOf(mark), y + PLOT_HEIGHT], INK, true)]),
      ]
    }),
    ...axis.ticks.map((x) => text(xOf(x), bottom + 18, label(x), 'text-anchor="middle"')),
    text((LEFT + RIGHT) / 2, bottom + 40, axis.title, `text-anchor="middle" fill="${INK}"`),
    '</svg>\n',
  ].join('\n')
}

function drawPanel(panel: Panel, top: number, xOf: (x: number) => number): string[] {
  const { title, lines, style, colour, least = 0, wholeTicks, limit } = panel
  const most = Math.max(limit?.y ?? 0, ...lines.flat().map(([, y]) => y))
  const [low, high] = nice(least, most > least ? most * (1 - 1e-9) : least + 1, 4) as Point
  const yOf = (y: number): number => top + PLOT_HEIGHT * (1 - (y - low) / (high - low))
  const parts = [text(LEFT, top - 11, title, `font-size="13" font-weight="600" fill="${INK}"`)]
  for (const y of ticks(low, high, 4).filter((each) => !wholeTicks || Number.isInteger(each))) {
    parts.push(rule([LEFT, yOf(y)], [RIGHT, yOf(y)], y === low ? FAINT : GRID))
    parts.push(text(LEFT - 8, yOf(y) + 4, label(y), 'text-anchor="end"'))
  }
  for (const line of lines) {
    const places = line.map(([x, y]): Point => [xOf(x), yOf(y)])
    // Points inside a level run add only bytes.
    const corners = places.filter(([, y], at) => y !== places[at - 1]?.[1] || y !== places[at + 1]?.[1])
    const path = `M${corners.map(pair).join(' ')}`
    if (style === 'area') {
      const floor = [places.at(-1)!, places[0]!].map(([x]) => pair([x, yOf(low)])).join(' ')
      parts.push(`<path d="${path} ${floor}Z" fill="${colour}" fill-opacity="0.15"/>`)
    }
    parts.push(`<path d="${path}" fill="none" stroke="${colour}" stroke-width="1.5" stroke-linejoin="round"/>`)
    for (const [x, y] of style === 'dots' ? places : []) {
      parts.push(`<circle cx="${round(x)}" cy="${round(y)}" r="3.5" fill="${colour}"/>`)
    }
  }
  if (limit) {
    parts.push(rule([LEFT, yOf(limit.y)], [RIGHT, yOf(limit.y)], INK, true))
    parts.push(text(LEFT + 6, yOf(limit.y) + (yOf(limit.y) < top + 16 ? 14 : -5), limit.label, `fill="${INK}"`))
  }
  return parts
}

const round = (value: number): number => Number(value.toFixed(1))
const pair = (point: Point): string => point.map(round).join(',')

function label(value: number): string {
  if (value >= 1e6) return `${value / 1e6}M`
  return value >= 1e4 ? `${value / 1e3}k` : String(value)
}

function rule(from: Point, to: Point, colour: string, dashed = false): string {
  return `<path d="M${pair(from)} ${pair(to)}" stroke="${colour}"${dashed ? ' stroke-dasharray="4 4"' : ''}/>`
}

function text(x: number, y: number, content: string, attributes = ''): string {
  return `<text x="${round(x)}" y="${round(y)}"${attributes && ` ${attributes}`}>${escaped(content)}</text>`
}

function escaped(content: string): string {
  return printable(content).replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`)
}
