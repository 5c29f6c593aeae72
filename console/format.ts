const WHOLE = new Intl.NumberFormat('en', { maximumFractionDigits: 0 })
const SHORT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 })
const CLOCK = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' })
const DAY = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium' })

export const digits = (count: number): string => WHOLE.format(count)
export const short = (count: number): string => SHORT.format(count < 10 ? +count.toFixed(1) : Math.round(count))
export const rate = (perSecond: number): string => `${short(perSecond)}/s`
export const percent = (share: number): string => `${Math.round(100 * Math.min(1, share))}%`
export const counted = (count: number, thing: string): string => `${digits(count)} ${thing}${count === 1 ? '' : 's'}`
export const clock = (at: Date | number): string => CLOCK.format(at)
export const cut = (text: string, length: number): string => (text.length > length ? `${text.slice(0, length)}…` : text)

/** In local time, with the day unless it is today. */
export function moment(at: Date): string {
  return DAY.format(at) === DAY.format(Date.now()) ? clock(at) : `${DAY.format(at)} ${clock(at)}`
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${short(ms)} ms`
  if (ms < 100_000) return `${short(ms / 1000)} s`
  if (ms < 100 * 60_000) return `${digits(ms / 60_000)} min`
  return ms < 48 * 3_600_000 ? `${short(ms / 3_600_000)} h` : `${digits(ms / 86_400_000)} days`
}

export function size(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3))
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`
}

export function total<T>(items: readonly T[], figureOf: (item: T) => number): number {
  return items.reduce((sum, item) => sum + figureOf(item), 0)
}
