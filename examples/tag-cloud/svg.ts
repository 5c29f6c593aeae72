import type { WordCount } from './streams.js'

const WORDS_MAX = 80
const [WIDTH, HEIGHT] = [960, 540]
const COLOURS = ['#0b4f6c', '#1b7f79', '#b5542d', '#5b4b8a', '#3d6b35']

/** `x` and `y` are its centre. */
interface Box {
  x: number
  y: number
  width: number
  height: number
}

/** The highest count of each of the most used words, largest first. */
export function mostUsed(reports: readonly WordCount[]): WordCount[] {
  const highest = new Map<string, number>()
  for (const { word, count } of reports) highest.set(word, Math.max(count, highest.get(word) ?? 0))
  return Array.from(highest, ([word, count]) => ({ word, count }))
    .sort((a, b) => b.count - a.count || (a.word < b.word ? -1 : 1))
    .slice(0, WORDS_MAX)
}

const overlap = (a: Box, b: Box): boolean =>
  2 * Math.abs(a.x - b.x) < a.width + b.width && 2 * Math.abs(a.y - b.y) < a.height + b.height

/** The first free place on a spiral out from the middle. */
function findPlace(width: number, height: number, taken: readonly Box[]): Box | undefined {
  for (let angle = 0; angle < HEIGHT / 2; angle += 0.1) {
    const box = { x: 2 * angle * Math.cos(angle), y: angle * Math.sin(angle), width, height }
    const fits = 2 * Math.abs(box.x) + width <= WIDTH && 2 * Math.abs(box.y) + height <= HEIGHT
    if (fits && !taken.some((other) => overlap(box, other))) return box
  }
  return undefined
}

/** Any module may write `counts`, so a word may hold markup, or characters that XML forbids. */
function escaped(text: string): string {
  return text.replace(/[\p{Cc}\ufffe\uffff]/gu, '').replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`)
}

/** Draws the words, which come largest first. One that finds no room is left out. */
export function cloudSvg(words: readonly WordCount[]): string {
  const taken: Box[] = []
  const labels = words.flatMap(({ word, count }, rank) => {
    // A monospace letter is 0.6 of the font size wide; East Asian ones take two such cells.
    const cells = word.replace(/[^\0-\u2e7f]/gu, '..').length + 1
    const size = Math.min(10 + 70 * Math.sqrt(count / words[0]!.count), WIDTH / cells)
    const box = findPlace(0.6 * size * cells, 1.1 * size, taken)
    if (!box) return []
    taken.push(box)
    const place = `x="${box.x.toFixed(1)}" y="${(box.y + 0.3 * size).toFixed(1)}" font-size="${size.toFixed(1)}"`
    const title = `<title>${escaped(`${word}: ${count}`)}</title>`
    return `<text ${place} fill="${COLOURS[rank % COLOURS.length]}">${escaped(word)}${title}</text>`
  })
  const [left, top] = [-WIDTH / 2, -HEIGHT / 2]
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="${left} ${top} ${WIDTH} ${HEIGHT}" font-family="monospace" text-anchor="middle">
<rect x="${left}" y="${top}" width="${WIDTH}" height="${HEIGHT}" fill="#fbfaf6"/>
${labels.join('\n')}
</svg>
`
}
