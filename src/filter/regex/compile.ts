import { readOptions } from './options.js'
import { PatternParser } from './parse.js'
import { RegexProblem, Scanner, unsupported } from './scanner.js'
import { canBeEmpty } from './tree.js'
import { PatternWriter } from './write.js'

/** MongoDB's own limit. */
const PATTERN_LENGTH_MAX = 32_764

/** A RegExp whose `test` answers as MongoDB does for this pattern. Throws a `RegexProblem` if there is none. */
export function compileRegex(pattern: string | RegExp, options: string): RegExp {
  const text = typeof pattern === 'string' ? pattern : pattern.source
  if (text.length > PATTERN_LENGTH_MAX) {
    throw new RegexProblem(`is longer than ${PATTERN_LENGTH_MAX} characters. Split it with $or.`)
  }
  const parser = new PatternParser(new Scanner(text, typeof pattern !== 'string'), readOptions(pattern, options))
  const tree = parser.parse()
  const writer = new PatternWriter()
  const source = writer.write(tree)
  if (writer.needsCaseFlag) refuseCaseFlag(text, parser.hasExactCase)
  // V8 also tries an empty match between the halves of a surrogate pair, unless the pattern walks there itself.
  return build(canBeEmpty(tree) ? `^[^]*?${source}` : source, writer.needsCaseFlag ? 'iu' : 'u')
}

/** The `i` flag covers the whole pattern, and also widens sets that PCRE leaves alone. */
function refuseCaseFlag(pattern: string, hasExactCase: boolean): void {
  const feature = 'a backreference that ignores case'
  if (hasExactCase) throw unsupported(`${feature} in a pattern that elsewhere does not`, 'Use i on all of it.')
  const set = /\[:\^\w+:\]|\\[pP]\{(?![LN]\})[^}]*\}/.exec(pattern)
  if (set !== null) throw unsupported(`${feature} together with ${set[0]}`, 'List the characters in a class instead.')
}

function build(source: string, flags: string): RegExp {
  try {
    const regex = new RegExp(source, flags)
    // V8 compiles on first use, for each width of string, and only then finds a pattern too large.
    regex.test('')
    regex.test('\u0100')
    return regex
  } catch {
    throw new RegexProblem('is too large for JavaScript to compile. Split it with $or.')
  }
}
