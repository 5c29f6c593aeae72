import Table from 'cli-table3'

export interface Verdict {
  target: string
  measured: string
  met: boolean
}

/** What a workload has found. */
export interface Findings {
  text: string
  verdicts: Verdict[]
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  const middle = (sorted.length - 1) / 2
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2
}

export function within(what: string, ratio: number): Verdict {
  return {
    target: `${what} within 20% of the engine's`,
    measured: `${ratio.toFixed(2)} times`,
    met: Math.abs(ratio - 1) <= 0.2,
  }
}

export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]!
}

export function withSpread(values: number[], digits = 0): string {
  const shown = (value: number): string =>
    value.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits })
  return `${shown(median(values))} (${shown(Math.min(...values))}–${shown(Math.max(...values))})`
}

/** Each row is a contender's name and its figures. One with a range is a median. */
export function tableOf(titles: string[], rows: string[][]): string {
  const table = new Table({
    head: ['', ...titles],
    colAligns: ['left', ...titles.map(() => 'right' as const)],
    style: { head: [], border: [], compact: true },
  })
  table.push(...rows)
  return table.toString()
}
