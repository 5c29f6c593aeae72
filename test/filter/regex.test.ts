import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { compileFilter } from '../../dist/filter/compile.js'
import { UsageError } from '../../dist/model/errors.js'

function matcher($regex: string | RegExp, $options = ''): (text: string) => boolean {
  const { matches } = compileFilter({ text: { $regex, $options } })
  return (text) => matches({ text })
}

// MongoDB 8.3.7 gives these answers.
const ANSWERS: [pattern: string, options: string, found: string[], notFound: string[]][] = [
  ['a$', '', ['a', 'a\n'], ['a\n\n', 'a\r', 'a\nb']],
  ['a\\Z', 'm', ['a', 'a\n'], ['a\nb']],
  ['a\\z', 'm', ['a'], ['a\n']],
  ['\\Ab', 'm', ['b'], ['a\nb']],
  ['^b$', 'm', ['a\nb\nc'], ['a\rb', 'a\u2028b', 'b\r\n']],
  ['^$', 'm', ['', 'a\n\nb'], ['a\n']],
  ['^.$', '', ['\r', '\u2028', '😀'], ['\n']],
  ['a.b', 's', ['a\nb'], ['ab']],
  ['a\\Nb', 's', ['a b'], ['a\nb']],
  ['\\s', '', [' ', '\v', '\f'], ['\u00a0', '\u2003', '\ufeff']],
  ['[^\\S\\n]', '', [' ', '\t'], ['\n', 'a', '\u00a0']],
  ['\\h', '', ['\t', '\u00a0', '\u3000'], ['\n']],
  ['\\v', '', ['\n', '\u0085', '\u2028'], [' ']],
  ['^a\\Rb', '', ['a\r\nb', 'a\nb'], ['a\n\nb']],
  ['^\\R\\n', '', ['\n\n'], ['\r\n']],
  ['\\w', 'i', ['k', '_'], ['é', '\u212a']],
  ['\\B', '', ['ab', '😀'], ['a😀a']],
  ['\\Qa.b\\E+$', '', ['a.bb'], ['axb']],
  ['\\Q(a', '', ['(a'], ['a']],
  ['[\\Qa-z\\E]', '', ['-', 'z'], ['b']],
  ['^[]a]$', '', [']', 'a'], ['b']],
  ['^[^]a]$', '', ['b'], [']', 'a']],
  ['^[a-]$', '', ['-'], ['b']],
  ['^[[:alpha:][:digit:]]+$', '', ['a1'], ['é', 'a-']],
  ['[[:^ascii:]]', '', ['é'], ['e']],
  ['[[:upper:]]', 'i', ['a'], ['1']],
  ['[[:<:]]b[[:>:]]', '', ['a b'], ['ab', 'bc']],
  ['\\-\\ \\#\\@\\/', '', ['- #@/'], ['-']],
  ['a{,2}}]', '', ['a{,2}}]'], ['aa']],
  ['\\x41\\x{1F600}\\101\\o{101}\\cI\\e\\a', '', ['A😀AA\t\x1b\x07'], ['A']],
  ['a b # note\n c [ ] \\ d +', 'x', ['abc  dd'], ['a b c', 'abcd']],
  ['a(?#note)+b', '', ['aab'], ['b']],
  ['(?is)a.b', '', ['A\nB'], ['AB']],
  ['a(?i)b', '', ['aB'], ['AB']],
  ['(?i:a)b', '', ['Ab'], ['AB']],
  ['a(?-i)b', 'i', ['Ab'], ['AB']],
  ['(a(?i)b|c)d', '', ['aBd', 'Cd'], ['CD']],
  ['^σ[à-ÿ]k$', 'i', ['ΣÉK', 'ςé\u212a'], ['ΣEK']],
  ['[^a]', 'i', ['b'], ['A']],
  ['\\p{Lu}', 'i', ['É'], ['é']],
  ['^\\pL\\P{L}\\p{^L}\\p{greek}\\p{L&}$', '', ['é12βa'], ['é12ba']],
  ['(\\w)\\1', '', ['book'], ['boOk']],
  ['\\b(\\w+)\\W\\1\\b', 'i', ['The the'], ['asa', 'the they']],
  ['(?P<q>["\']).*(?P=q)\\k<q>\\g{-1}', '', ['"a"""'], ["\"a'''"]],
  ['^a++a', '', [], ['aaa']],
  ['^(?>ab|a)(b)\\1', '', ['abbb'], ['abb']],
  ['(?U)^(?>a+)b', '', ['ab'], ['aab']],
  ['(?<![a-c])x(?!y)', '', ['dx'], ['ax', 'xy']],
  ['a\\Kb', '', ['ab'], ['b']],
]

describe('a pattern means what it means to MongoDB', () => {
  test.each(ANSWERS)('%j with options %j', (pattern, options, found, notFound) => {
    expect([...found, ...notFound].filter(matcher(pattern, options))).toEqual(found)
  })
})

test.each([
  ['\\((?R)?\\)', 'recursion'],
  ['(a)(?1)', 'subroutine call'],
  ['(?<n>a)\\g<n>', 'subroutine call'],
  ['(a)?(?(1)b|c)', 'conditional group'],
  ['(?|(a)|(b))', 'branch reset'],
  ['a(*SKIP)b', 'backtracking verb'],
  ['(*UCP)\\w', '(*UCP)'],
  ['(*sr:a)', 'script run'],
  ['(?C1)a', 'callout'],
  ['(?*a)', 'non-atomic lookaround'],
  ['\\X', 'grapheme cluster'],
  ['\\C', 'single byte'],
  ['(?J)a', 'duplicate group names'],
  ['(?xx)a', '(?xx)'],
  ['\\p{Xan}', 'Unicode property \\p{Xan}'],
  ['(a)?\\1', 'may not have matched'],
  ['(?:(a)|b)+\\1', 'may not have matched'],
  ['\\1(a)', 'may not have matched'],
  ['(a)(?<=\\1)', 'backreference inside a lookbehind'],
  ['(?<=(?>a))', 'inside a lookbehind'],
  ['(?:|a)*+', 'can be empty'],
  ['(a)(?i)\\1', 'backreference that ignores case'],
  ['(?i)(\\p{Lu})\\1', 'together with \\p{Lu}'],
])('%j is refused by the name of its feature', (pattern, feature) => {
  expect(() => matcher(pattern)).toThrow(UsageError)
  expect(() => matcher(pattern)).toThrow(feature)
})

test.each([
  ['a)', 'closes nothing'],
  ['(a', 'never closed'],
  ['[a', 'never closed'],
  ['a**', 'nothing to repeat'],
  ['a\\', 'ends in a backslash'],
  ['\\y', '\\y is unknown'],
  ['\\u00e9', 'Write \\x{00e9}'],
  ['\\x{d800}', 'not a character'],
  ['[z-a]', 'runs backwards'],
  ['[\\w-.]', 'match a hyphen'],
  ['[:alpha:]', 'Write [[:alpha:]]'],
  ['[[:letter:]]', 'none of alnum'],
  ['a{3,2}', 'out of order'],
  ['a{70000}', 'counts past 65535'],
  ['(?<n>a)(?<n>b)', 'two groups'],
  ['(?z)', 'not a known option'],
])('the invalid pattern %j is refused with the reason', (pattern, reason) => {
  expect(() => matcher(pattern)).toThrow(reason)
})

test('a pattern that is too deep or too long is refused', () => {
  expect(() => matcher('('.repeat(20_000))).toThrow('nest more than 100 deep')
  expect(() => matcher('a'.repeat(40_000))).toThrow('longer than')
})

test('any text is either compiled or refused for what it holds', () => {
  const pieces = [..."ab1()[]{}|*+?^$.\\-:<>=!#,'QEpkgxi😀\ud800", '(?', '[:', ':]']
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 10 }), (pattern) => {
      try {
        expect(matcher(pattern)('ab1')).toBeTypeOf('boolean')
      } catch (error) {
        expect(error).toBeInstanceOf(UsageError)
        expect((error as Error).message).not.toContain('too large')
      }
    }),
    { seed: 1, numRuns: 10_000 },
  )
})

describe('a RegExp', () => {
  test('is a pattern as a value, and in $in, $nin, $all and $not', () => {
    const found = (text: unknown) =>
      ['Ab', 'b', 'c'].filter((value) => compileFilter({ text }).matches({ text: value }))
    expect(found(/^a/i)).toEqual(['Ab'])
    expect(found({ $in: [/^A/, 'c'] })).toEqual(['Ab', 'c'])
    expect(found({ $nin: [/^A/, 'c'] })).toEqual(['b'])
    expect(found({ $all: [/A/, /b/] })).toEqual(['Ab'])
    expect(found({ $not: /b/ })).toEqual(['c'])
  })

  test('gives the same answer each time, even with the g flag', () => {
    expect(['a', 'a', 'a'].map(matcher(/a/g))).toEqual([true, true, true])
  })

  test('keeps the escapes that only JavaScript has', () => {
    expect(matcher(/^\u00e9\u{1F600}\ud83d\ude00\p{Script=Han}$/u)('é😀😀日')).toBe(true)
    expect(matcher(new RegExp(['^[^]', '[\\w-.]$'].join('')))('\n-')).toBe(true)
  })

  test('takes options from its flags or from $options, but not both', () => {
    expect(matcher(/a/, 'i')('A')).toBe(true)
    expect(() => matcher(/a/m, 'i')).toThrow('both flags and $options')
    expect(() => matcher(/a/y)).toThrow('flag "y"')
  })
})
