// Dates that are written as numbers, and would pass for milliseconds.

/** 1954 to 2119, in a spreadsheet's days since 1900. */
const [SERIAL_MIN, SERIAL_MAX] = [20_000, 80_000]
const DIGITS = /^(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:(?:[01]\d|2[0-3])(?:[0-5]\d){1,2})?$/
const FORMAT_BY_LENGTH: Record<number, string> = { 8: '%Y%m%d', 12: '%Y%m%d%H%M', 14: '%Y%m%d%H%M%S' }

/** The format of a number such as 20240131 or 20240131120000. */
export function formatOfDigits(count: number): string | undefined {
  const mayBe =
    (count > 1.9e7 && count < 2.1e7) || (count > 1.9e11 && count < 2.1e11) || (count > 1.9e13 && count < 2.1e13)
  return mayBe && DIGITS.test(String(count)) ? FORMAT_BY_LENGTH[String(count).length] : undefined
}

/** A day with its time as a fraction. A whole number may as well be milliseconds. */
export function isSerial(count: number): boolean {
  return count >= SERIAL_MIN && count < SERIAL_MAX && !Number.isInteger(count)
}

/** Completes `45364.5, which …`. */
export function serialFact(field: string | undefined): string {
  const ifMeant = field === undefined ? 'return a Date' : `give time: { field: '${field}', unit: 'ms' }`
  return `looks like a spreadsheet's count of days. Format the column as dates and save it again, or ${ifMeant} if milliseconds are meant.`
}
