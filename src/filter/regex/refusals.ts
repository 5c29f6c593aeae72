// The PCRE features that have no translation, and their names.
import { type Scanner, unsupported } from './scanner.js'

const FEATURES: [token: RegExp, name: string, wayOut?: string][] = [
  [/\(\?R\)/y, 'recursion'],
  [/\(\?(?:[+-]?\d+|&\w+|P>\w+)\)|\\g(?:<[^>]*>|'[^']*')/y, 'recursion or a subroutine call'],
  [/\(\?\(/y, 'a conditional group', 'Write each case as an alternative.'],
  [/\(\?\|/y, 'a branch reset group', 'Use (?:…).'],
  [/\(\?C[^)]*\)/y, 'a callout'],
  [/\(\?<?\*/y, 'a non-atomic lookaround'],
  [/\(\*UCP\)/y, 'the Unicode classes option', 'Use \\p{L} and \\p{N} in place of \\w and \\d.'],
  [/\(\*[a-z_]+:/y, 'a named assertion or script run'],
  [/\(\*[A-Z:][^)]*\)/y, 'a backtracking verb or pattern option'],
  [/\\X/y, 'a grapheme cluster', 'Use \\P{M}\\p{M}* for a letter and its marks.'],
  [/\\C/y, 'a single byte'],
]

/** Throws if one of these features is next. */
export function refuseUntranslatable(scanner: Scanner): void {
  if (!scanner.sees('(') && !scanner.sees('\\')) return
  for (const [token, name, wayOut] of FEATURES) {
    const found = scanner.peek(token)
    if (found !== null) throw unsupported(`${name}, "${found[0]}"`, wayOut)
  }
}
