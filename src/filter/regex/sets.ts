// Sets of characters, each as the text between the brackets of a JavaScript class.
import { invalid } from './scanner.js'

const CODE_POINT_MAX = 0x10ffff

export function character(codePoint: number): string {
  const text = String.fromCodePoint(codePoint)
  return /[a-zA-Z0-9]/.test(text) ? text : `\\u{${codePoint.toString(16)}}`
}

export function range(first: number, last: number): string {
  return first === last ? character(first) : `${character(first)}-${character(last)}`
}

/** `bounds` holds the first and last character of each range, in ascending order. */
function setOf(bounds: string, isNegated: boolean): string {
  const inner = Array.from(bounds, (bound) => bound.codePointAt(0)!)
  const edges = isNegated ? [0, ...inner.map((edge, index) => edge + (index % 2 ? 1 : -1)), CODE_POINT_MAX] : inner
  let set = ''
  for (let index = 0; index < edges.length; index += 2) {
    if (edges[index]! <= edges[index + 1]!) set += range(edges[index]!, edges[index + 1]!)
  }
  return set
}

const POSIX_BOUNDS = new Map([
  ['alnum', '09AZaz'],
  ['alpha', 'AZaz'],
  ['ascii', '\0\x7f'],
  ['blank', '\t\t  '],
  ['cntrl', '\0\x1f\x7f\x7f'],
  ['digit', '09'],
  ['graph', '!~'],
  ['lower', 'az'],
  ['print', ' ~'],
  ['punct', '!/:@[`{~'],
  ['space', '\t\r  '],
  ['upper', 'AZ'],
  ['word', '09AZ__az'],
  ['xdigit', '09AFaf'],
])

const ESCAPE_BOUNDS = new Map([
  ['s', POSIX_BOUNDS.get('space')],
  ['h', '\t\t  \xa0\xa0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000'],
  ['v', '\n\r\x85\x85\u2028\u2029'],
])

/** `\d`, `\s`, `\w`, `\h` or `\v`, and in upper case their opposites. */
export function escapeSet(letter: string): string {
  const lower = letter.toLowerCase()
  if (lower === 'd' || lower === 'w') return `\\${letter}`
  return setOf(ESCAPE_BOUNDS.get(lower)!, letter !== lower)
}

export function posixSet(name: string, isNegated: boolean, ignoresCase: boolean): string {
  const bounds = POSIX_BOUNDS.get(ignoresCase && (name === 'lower' || name === 'upper') ? 'alpha' : name)
  if (bounds === undefined) throw invalid(`[:${name}:] is none of ${[...POSIX_BOUNDS.keys()].join(', ')}`)
  return setOf(bounds, isNegated)
}

/** The set with the other cases of its characters. Unlike the `i` flag, this can apply to part of a pattern. */
export function withOtherCases(set: string): string {
  const isAscii = !/\\u\{(?:[89a-f][\da-f]|[\da-f]{3,})\}/.test(set)
  const cases = (isAscii ? CASES_OF_ASCII : allCasedCharacters()).match(new RegExp(`[${set}]`, 'giu')) ?? []
  return set + cases.map((other) => character(other.codePointAt(0)!)).join('')
}

// The long s and the Kelvin sign are cases of s and k.
const CASES_OF_ASCII = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz\u017f\u212a'
const CASED_CODE_POINT_MAX = 0x1ffff

let casedCharacters: string | undefined

// Takes some milliseconds, so it waits for a pattern that needs it.
function allCasedCharacters(): string {
  if (casedCharacters !== undefined) return casedCharacters
  const changesCase = /\p{Changes_When_Casemapped}/u
  casedCharacters = ''
  for (let codePoint = 0; codePoint <= CASED_CODE_POINT_MAX; codePoint++) {
    const text = String.fromCodePoint(codePoint)
    if (changesCase.test(text)) casedCharacters += text
  }
  return casedCharacters
}
