import { parseIsoTime } from '../../define/time.js'

export type DateOrder = 'day-first' | 'month-first'

const MONTHS = 'january february march april may june july august september october november december'.split(' ')
const TIME = String.raw`(?:(?:T|,? +)(\d\d?):(\d\d(?::\d\d(?:\.\d+)?)?) ?([ap]m)? ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?`
const dateAndTime = (date: RegExp) => new RegExp(`^${date.source}${TIME}$`, 'i')

const YEAR_FIRST = dateAndTime(/(\d{4})[-/.](\d\d?)[-/.](\d\d?)/)
const YEAR_LAST = dateAndTime(/(\d\d?)[-/.](\d\d?)[-/.](\d{4})/)
const DAY_THEN_NAME = dateAndTime(/(\d\d?)[ -]([a-z]{3,9})\.?[ -](\d{4})/)
const NAME_THEN_DAY = dateAndTime(/([a-z]{3,9})\.? (\d\d?),? (\d{4})/)

/** What a date such as 31/01/2024 shows of its column's order. */
export function orderShownBy(text: string): DateOrder | undefined {
  const [, first, second] = YEAR_LAST.exec(text) ?? []
  if (Number(first) > 12 === Number(second) > 12) return undefined
  return Number(first) > 12 ? 'day-first' : 'month-first'
}

/** A time without a zone is UTC on every machine. */
export function parseDate(text: string, order: DateOrder | undefined): Date | 'ambiguous' | undefined {
  const yearFirst = YEAR_FIRST.exec(text)
  if (yearFirst) return dateOf(yearFirst[1]!, yearFirst[2]!, yearFirst[3]!, yearFirst)
  const dayThenName = DAY_THEN_NAME.exec(text)
  if (dayThenName) return dateOf(dayThenName[3]!, monthNumber(dayThenName[2]!), dayThenName[1]!, dayThenName)
  const nameThenDay = NAME_THEN_DAY.exec(text)
  if (nameThenDay) return dateOf(nameThenDay[3]!, monthNumber(nameThenDay[1]!), nameThenDay[2]!, nameThenDay)

  const match = YEAR_LAST.exec(text)
  if (match === null) return undefined
  const [, first = '', second = '', year = ''] = match
  // Dates with points put the day first wherever they are used.
  const known = order ?? orderShownBy(text) ?? (text[first.length] === '.' ? 'day-first' : undefined)
  const date = known === 'month-first' ? dateOf(year, first, second, match) : dateOf(year, second, first, match)
  return date !== undefined && known === undefined && Number(first) !== Number(second) ? 'ambiguous' : date
}

function monthNumber(name: string): string {
  return String(MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1)
}

function dateOf(year: string, month: string, day: string, match: RegExpExecArray): Date | undefined {
  const [hourText = '0', minutes = '00', half, zone = 'Z'] = match.slice(4)
  if (half !== undefined && Number(hourText) > 12) return undefined
  const hour = half === undefined ? hourText : String((Number(hourText) % 12) + (/p/i.test(half) ? 12 : 0))
  const offset = /^[+-]/.test(zone) ? zone.padEnd(5, '0') : 'Z'
  const two = (digits: string) => digits.padStart(2, '0')
  const time = parseIsoTime(`${year}-${two(month)}-${two(day)}T${two(hour)}:${minutes}${offset}`)
  return Number.isNaN(time) ? undefined : new Date(time)
}
