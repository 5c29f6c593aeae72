export type TimeUnit = 's' | 'ms' | 'us' | 'ns'

const NS_PER_UNIT = { s: 1_000_000_000n, ms: 1_000_000n, us: 1000n, ns: 1n }
const DECIMAL = /^([+-]?\d{1,30})(?:\.(\d+))?$/
const FRACTION_DIGITS = 9

/**
 * The unit that a number given without one is likely to be in, if that is not milliseconds. Seconds since 1998 would
 * pass for January 1970; anything smaller is taken as the relative time of a simulation or a recording.
 */
export function likelierUnit(count: number): TimeUnit | undefined {
  if (count < 9e8) return undefined
  if (count < 1e10) return 's'
  return count >= 1e17 ? 'ns' : count >= 1e14 ? 'us' : undefined
}

/** Whole milliseconds, rounded down. */
export function msOfNumber(count: number, unit: TimeUnit): number {
  if (unit === 'ms') return Math.floor(count)
  if (unit !== 's') return Math.floor(count / (unit === 'us' ? 1e3 : 1e6))
  // 1.001 * 1000 is just under 1001, so the fraction is first rounded to microseconds.
  const whole = Math.floor(count)
  return whole * 1000 + Math.floor(Math.round((count - whole) * 1e6) / 1000)
}

export function isDecimal(text: string): boolean {
  return DECIMAL.test(text)
}

/** Exact, since a count of nanoseconds has more digits than a number keeps. */
export function msOfDecimal(text: string, unit: TimeUnit): number {
  const [, whole, fraction = ''] = DECIMAL.exec(text) ?? []
  if (whole === undefined) return Number.NaN
  if (fraction === '' && whole.length < 16) return msOfNumber(Number(whole), unit)
  const scaled = BigInt(whole + fraction.slice(0, FRACTION_DIGITS).padEnd(FRACTION_DIGITS, '0')) * NS_PER_UNIT[unit]
  const perMs = NS_PER_UNIT.ms * 10n ** BigInt(FRACTION_DIGITS)
  return Number(scaled / perMs - (scaled % perMs < 0n ? 1n : 0n))
}
