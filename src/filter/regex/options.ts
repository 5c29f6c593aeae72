import { invalid, RegexProblem, unsupported } from './scanner.js'

/** The letters in force: i, m, s and x, and from inside a pattern also n (groups do not capture) and U (lazy). */
export type Options = ReadonlySet<string>

export function readOptions(pattern: string | RegExp, options: string): Options {
  const unknown = /[^imsxu]/u.exec(options)
  if (unknown !== null)
    throw new RegexProblem(`has the unknown option "${unknown[0]}". The options are i, m, s, x and u.`)
  if (typeof pattern === 'string') return new Set(options)
  const refused = /[vy]/.exec(pattern.flags)
  if (refused !== null) throw new RegexProblem(`has the flag "${refused[0]}", which MongoDB lacks. Leave it out.`)
  const flags = pattern.flags.replace(/[^ims]/g, '')
  if (flags !== '' && options !== '') throw new RegexProblem('has both flags and $options. Give them in one place.')
  return new Set(flags + options)
}

/** Applies the letters of `(?i-s)` or `(?^x:…)`. */
export function changeOptions(options: Options, letters: string): Options {
  const [, reset, on, off = ''] = /^(\^)?([imnsxJU]*)(?:-([imnsxJU]*))?$/.exec(letters) ?? []
  if (on === undefined || (reset && letters.includes('-'))) throw invalid(`(?${letters}) is not a known option`)
  if (on.includes('xx')) throw unsupported('the option (?xx)', 'Use (?x), with no spaces inside classes.')
  if (on.includes('J')) throw unsupported('duplicate group names, "(?J)"')
  const kept = [...options].filter((letter) => !reset || letter === 'U')
  return new Set([...kept, ...on].filter((letter) => !off.includes(letter)))
}
