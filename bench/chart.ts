// Draws the table "Against Flink" of docs/performance.md. Run it after changing that: npx tsx bench/chart.ts
import { readFileSync, writeFileSync } from 'node:fs'
import { benchPath } from './contenders.js'

const [WIDTH, LEFT, TOP, ROW] = [760, 300, 44, 24]
const RIGHT = WIDTH - 50

const section = readFileSync(benchPath('../docs/performance.md'), 'utf8')
  .split('## Against Flink')[1]!
  .split('\n## ')[0]!
const [head, , ...rows] = section
  .split('\n')
  .filter((line) => line.startsWith('|'))
  .map((line) => line.split('|').map((cell) => cell.trim()))
const bars = rows.map((cells) => ({ name: cells[1]!, ratio: Number(cells[head!.indexOf('ratio')]) }))

const highest = Math.max(...bars.map(({ ratio }) => ratio))
const xOf = (ratio: number): number => Math.round(LEFT + ((RIGHT - LEFT) * ratio) / highest)
const bottom = TOP + ROW * bars.length
const shapes = bars.map(({ name, ratio }, index) => {
  const y = TOP + ROW * index
  return `<text x="${LEFT - 8}" y="${y + 14}" text-anchor="end">${name}</text>
<rect x="${LEFT}" y="${y + 2}" width="${xOf(ratio) - LEFT}" height="${ROW - 8}" fill="${ratio < 1 ? '#e8a25c' : '#7db4dd'}"/>
<text x="${LEFT + 6}" y="${y + 14}">${ratio.toFixed(2)}</text>`
})
writeFileSync(
  benchPath('../docs/plots/against-flink.svg'),
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 30}" font-family="sans-serif" font-size="13">
<title>Watershed's rate as a multiple of Flink's</title>
<rect width="100%" height="100%" fill="white"/>
<text x="${LEFT}" y="26" font-weight="bold">Watershed's rate as a multiple of Flink's</text>
${shapes.join('\n')}
<path d="M${xOf(1)} ${TOP - 4}V${bottom}" stroke="black" stroke-dasharray="4 3"/>
<text x="${xOf(1)}" y="${bottom + 18}" text-anchor="middle">Flink</text>
</svg>
`,
)
