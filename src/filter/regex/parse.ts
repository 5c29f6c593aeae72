import { limits } from '../../model/limits.js'
import { readClass } from './classes.js'
import { readCharacterEscape, readSetEscape } from './escapes.js'
import { changeOptions, type Options } from './options.js'
import { refuseUntranslatable } from './refusals.js'
import { invalid, type Scanner } from './scanner.js'
import { character, escapeSet, withOtherCases } from './sets.js'
import type { Node } from './tree.js'

const REPEATS_MAX = 65_535
const QUANTIFIER = /[*+?]|\{(\d+)(,(\d*))?\}/y
const IGNORED_BY_X = /[\t-\r \x85\u200e\u200f\u2028\u2029]+|#[^\n]*/y

// Only `\n` ends a line in PCRE, so JavaScript's `m` and `s` flags and its `.` are never used.
const END_OF_LAST_LINE = '(?=\\n?$)'
const END_OF_LINE = '(?=\\n|$)'
const START_OF_LINE = '(?:^|(?<=\\n)(?!$))'
const NOT_NEWLINE = '[^\\n]'
const LINE_BREAK = `(?:\\r\\n|(?!\\r\\n)[${escapeSet('v')}])`

const ANCHORS = new Map([
  ['\\A', '^'],
  ['\\G', '^'],
  ['\\z', '$'],
  ['\\Z', END_OF_LAST_LINE],
  ['\\b', '\\b'],
  ['\\B', '\\B'],
  // It moves the start of the match, and a filter asks only whether there is one.
  ['\\K', ''],
  ['[[:<:]]', '\\b(?=\\w)'],
  ['[[:>:]]', '\\b(?<=\\w)'],
])

/** Parses PCRE, as MongoDB sets it up: by code point, with `\w`, `\d`, `\s` and `\b` in ASCII. */
export class PatternParser {
  private captures = 0
  private depth = 0
  private readonly names = new Set<string>()
  /** Whether any part of the pattern is outside the `i` option. */
  hasExactCase = false

  constructor(
    private readonly scanner: Scanner,
    private options: Options,
  ) {}

  parse(): Node {
    this.scanner.match(/\(\*UTF8?\)/y)
    const tree = this.choice()
    if (!this.scanner.isAtEnd) throw invalid('a ")" closes nothing. Write \\) to match one')
    return tree
  }

  private choice(): Node {
    const branches = [this.sequence()]
    while (this.scanner.take('|')) branches.push(this.sequence())
    return branches.length === 1 ? branches[0]! : { kind: 'choice', branches }
  }

  private sequence(): Node {
    const { scanner } = this
    const items: Node[] = []
    for (this.skipIgnored(); !scanner.isAtEnd; this.skipIgnored()) {
      if (!scanner.isQuoting) {
        if (scanner.sees('|') || scanner.sees(')')) break
        refuseUntranslatable(scanner)
        const letters = scanner.match(/\(\?([a-zA-Z^-]*)\)/y)
        if (letters !== null) {
          this.options = changeOptions(this.options, letters[1]!)
          continue
        }
      }
      const atom = this.atom()
      items.push(atom.kind === 'anchor' ? atom : this.repeated(atom))
    }
    return { kind: 'sequence', items }
  }

  private skipIgnored(): void {
    const { scanner } = this
    const takeComment = (): unknown =>
      scanner.match(/\(\?#[^)]*\)/y) ?? (this.options.has('x') && scanner.match(IGNORED_BY_X))
    while (scanner.takeQuoteMark() || (!scanner.isQuoting && takeComment()));
  }

  private repeated(body: Node): Node {
    const { scanner } = this
    this.skipIgnored()
    const quantifier = scanner.isQuoting ? null : scanner.match(QUANTIFIER)
    if (quantifier === null) return body
    const [min, max] = boundsOf(quantifier)
    this.skipIgnored()
    const mode = scanner.isQuoting ? undefined : scanner.match(/[+?]/y)?.[0]
    if (mode === '+') return { kind: 'atomic', body: { kind: 'repeat', min, max, isLazy: false, body } }
    return { kind: 'repeat', min, max, isLazy: (mode === '?') !== this.options.has('U'), body }
  }

  private atom(): Node {
    const { scanner, options } = this
    if (!options.has('i')) this.hasExactCase = true
    if (scanner.isQuoting) return this.literal(scanner.takeCodePoint())
    const stray = scanner.peek(QUANTIFIER)
    if (stray !== null) throw invalid(`"${stray[0]}" has nothing to repeat. Write \\${stray[0]} to match it`)
    for (const [written, source] of ANCHORS) if (scanner.take(written)) return { kind: 'anchor', source }
    if (scanner.take('^')) return { kind: 'anchor', source: options.has('m') ? START_OF_LINE : '^' }
    if (scanner.take('$')) return { kind: 'anchor', source: options.has('m') ? END_OF_LINE : END_OF_LAST_LINE }
    if (scanner.take('.')) return { kind: 'character', source: options.has('s') ? '[^]' : NOT_NEWLINE }
    if (scanner.take('[')) return { kind: 'character', source: readClass(scanner, options.has('i')) }
    if (scanner.take('(')) return this.group()
    return scanner.take('\\') ? this.escape() : this.literal(scanner.takeCodePoint())
  }

  private literal(codePoint: number): Node {
    const source = character(codePoint)
    return { kind: 'character', source: this.options.has('i') ? `[${withOtherCases(source)}]` : source }
  }

  private escape(): Node {
    const { scanner } = this
    if (scanner.take('R')) return { kind: 'character', source: LINE_BREAK }
    if (scanner.match(/N(?!\{\D)/y)) return { kind: 'character', source: NOT_NEWLINE }
    const group = this.referredGroup()
    if (group !== undefined) return this.reference(group)
    const set = readSetEscape(scanner)
    return set === undefined ? this.literal(readCharacterEscape(scanner)) : { kind: 'character', source: `[${set}]` }
  }

  private referredGroup(): number | string | undefined {
    const { scanner } = this
    const numbered = scanner.match(/g(?:\{([+-]?\d+)\}|([+-]?\d+))/y)
    if (numbered !== null) {
      const written = numbered[1] ?? numbered[2]!
      if (written.startsWith('-')) return this.captures + 1 + Number(written)
      return Number(written) + (written.startsWith('+') ? this.captures : 0)
    }
    const named = scanner.match(/k<(\w+)>|k'(\w+)'|[kg]\{(\w+)\}/y)
    if (named !== null) return named[1] ?? named[2] ?? named[3]
    const digits = scanner.peek(/[1-9]\d*/y)?.[0]
    // `\12` is an octal escape unless twelve groups come before it.
    if (digits === undefined || (/^[1-7]\d/.test(digits) && Number(digits) > this.captures)) return undefined
    scanner.take(digits)
    return Number(digits)
  }

  private reference(group: number | string): Node {
    return { kind: 'reference', group, ignoresCase: this.options.has('i') }
  }

  private group(): Node {
    const { scanner } = this
    if (!scanner.take('?')) return this.options.has('n') ? this.groupBody() : this.capture(undefined)
    if (scanner.take('>')) return { kind: 'atomic', body: this.groupBody() }
    const look = scanner.match(/(<?)([=!])/y)
    if (look !== null)
      return { kind: 'look', isBehind: look[1] === '<', isNegative: look[2] === '!', body: this.groupBody() }
    const named = scanner.match(/P?<([\p{L}_][\p{L}\d_]*)>|'([\p{L}_][\p{L}\d_]*)'/uy)
    if (named !== null) return this.capture(named[1] ?? named[2])
    const referred = scanner.match(/P=(\w+)\)/y)
    if (referred !== null) return this.reference(referred[1]!)
    const letters = scanner.match(/([a-zA-Z^-]*):/y)
    if (letters === null) throw invalid('a "(?" begins no known kind of group')
    return this.groupBody(changeOptions(this.options, letters[1]!))
  }

  private capture(name: string | undefined): Node {
    if (name !== undefined && this.names.has(name)) throw invalid(`two groups are named "${name}"`)
    if (name !== undefined) this.names.add(name)
    const number = ++this.captures
    return { kind: 'capture', number, name, body: this.groupBody() }
  }

  private groupBody(inner: Options = this.options): Node {
    if (++this.depth > limits.nestingMax) throw invalid(`its groups nest more than ${limits.nestingMax} deep`)
    const outer = this.options
    this.options = inner
    const body = this.choice()
    if (!this.scanner.take(')')) throw invalid('a "(" is never closed. Write \\( to match one')
    this.options = outer
    this.depth--
    return body
  }
}

function boundsOf([written, least, comma, most]: RegExpExecArray): [min: number, max: number] {
  if (least === undefined) return [written === '+' ? 1 : 0, written === '?' ? 1 : Number.POSITIVE_INFINITY]
  const min = Number(least)
  const max = comma === undefined ? min : most ? Number(most) : Number.POSITIVE_INFINITY
  if (min > REPEATS_MAX || Number(most) > REPEATS_MAX) throw invalid(`${written} counts past ${REPEATS_MAX}`)
  if (min > max) throw invalid(`the counts in ${written} are out of order`)
  return [min, max]
}
