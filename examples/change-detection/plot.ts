// Draws the scores on standard input. Usage: plot.ts LABELS SERIES > scores.svg
import { readFileSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { parse } from 'watershed-streams'
import type { Score } from './change-detection.js'
import { plotSvg, type Span } from './svg.js'

function refuse(message: string): never {
  console.error(message)
  process.exit(2)
}

const [labelsPath, series] = process.argv.slice(2)
if (!labelsPath || !series) refuse('Usage: plot.ts LABELS SERIES, with scores on standard input.')
const labels: Record<string, string[][]> = JSON.parse(readFileSync(labelsPath, 'utf8'))
const labelled = labels[series] ?? refuse(`${labelsPath} has no "${series}". It has ${Object.keys(labels).join(', ')}.`)
const windows = labelled.map((ends) => ends.map((time) => Date.parse(`${time.replace(' ', 'T')}Z`)) as Span)

const lines = (await text(process.stdin)).split('\n').filter(Boolean)
const all = lines.map((line) => parse(line) as Score)
const onlyOne = all.every(({ sensor }) => sensor === all[0]!.sensor)
const scores = onlyOne ? all : all.filter(({ sensor }) => sensor === series)
if (scores.length === 0) refuse(`Standard input has no scores for "${series}".`)
process.stdout.write(plotSvg(series, scores, windows))
