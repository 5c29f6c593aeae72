import type { ModuleStatus } from '../client/types.js'
import { digits } from './wording.js'

const BAR_WIDTH = 24

export interface Spinner {
  show(text: string): void
  /** Makes room for a line of other text. */
  clear(): void
  stop(): void
}

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0)

/** Sources count in units of their own, so each weighs the same in the bar. */
export function progressLine(modules: readonly ModuleStatus[]): string {
  const sources = modules.filter((module) => module.kind === 'source')
  const shares = sources.flatMap(({ progress }) =>
    progress?.total ? [Math.min(1, progress.done / progress.total)] : [],
  )
  const rate = sum(sources.map((source) => source.outputRate))
  const flow = `${digits(rate)} records/s, ${digits(sum(modules.map((module) => module.lag)))} waiting`
  if (shares.length === 0) return flow
  const share = sum(shares) / shares.length
  return `${barOf(share)} read, ${flow}`
}

export function barOf(share: number): string {
  return `${'█'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '░')} ${Math.floor(share * 100)}%`
}

/** Nothing, unless standard error is a terminal. */
export async function startSpinner(): Promise<Spinner | undefined> {
  if (!process.stderr.isTTY || process.env.TERM === 'dumb') return undefined
  // A terminal that was never given a size reports 0 columns, on which ora clears lines for ever.
  process.stderr.columns ||= 80
  const { default: ora } = await import('ora')
  // The terminal's modes are left alone, so Ctrl-C stays a signal and a killed run needs no tidying.
  const spinner = ora({ text: 'Starting', isEnabled: true, discardStdin: false, hideCursor: false }).start()
  return {
    show(text) {
      spinner.text = text
    },
    clear: () => void spinner.clear(),
    stop: () => void spinner.stop(),
  }
}
