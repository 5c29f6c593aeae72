/** A piece of a format: one of Luxon's tokens, or text that stands for itself. */
export type Piece = { token: string } | { text: string }

/** Stands for `%Z`. Other abbreviations mean different things in different countries. */
export const UTC_NAME = 'UTC'

const LUXON_TOKEN =
  /^(?:G{1,2}|y{1,2}|y{4,6}|[ML]{1,4}|[dHhmsqW]{1,2}|o|ooo|S|SSS|u{1,3}|a|kk|kkkk|[Ec]|[Ec]{3,4}|Z{1,3}|z)$/

/** Spellings from other libraries. */
const MEANT: Record<string, string> = { Y: 'yyyy', D: 'dd', A: 'a', S: 'u', X: 'ZZ', x: 'ZZ', Z: 'ZZ' }

const SHORTHANDS: Record<string, string> = { F: '%Y-%m-%d', T: '%H:%M:%S', R: '%H:%M', D: '%m/%d/%y', r: '%I:%M:%S %p' }

// biome-ignore format: a table
const DIRECTIVES: Record<string, string> = {
  Y: 'yyyy', y: 'yy', m: 'M', b: 'MMM', h: 'MMM', B: 'MMMM', d: 'd', e: 'd', j: 'o', a: 'EEE', A: 'EEEE',
  H: 'H', k: 'H', I: 'h', l: 'h', p: 'a', P: 'a', M: 'm', S: 's', f: 'u', L: 'u', N: 'u', z: 'ZZZ', Z: UTC_NAME,
}

/** A format with a `%` is strftime's; any other is Luxon's. `refuse` completes "The format …". */
export function piecesOf(format: string, refuse: (fact: string) => never): Piece[] {
  return format.includes('%') ? strftimePieces(format, refuse) : luxonPieces(format, refuse)
}

function luxonPieces(format: string, refuse: (fact: string) => never): Piece[] {
  return Array.from(format.matchAll(/'([^']*)'|([A-Za-z])\2*|[^']|'/g), ([whole, quoted, letter]) => {
    if (whole === "'") refuse('has a quote that is never closed.')
    if (quoted !== undefined) return { text: quoted || "'" }
    if (letter === undefined || whole === 'T') return { text: whole }
    if (LUXON_TOKEN.test(whole)) return { token: whole }
    const way = letter in MEANT ? `Did you mean "${MEANT[letter]}"?` : 'Put plain text in single quotes.'
    return refuse(`has "${whole}", which is not a token that can be read. ${way}`)
  })
}

function strftimePieces(format: string, refuse: (fact: string) => never): Piece[] {
  return Array.from(format.matchAll(/%[-_:\d]?(.?)|[^%]/gs)).flatMap(([whole, letter]): Piece[] => {
    if (letter === undefined || letter === '%') return [{ text: letter ?? whole }]
    if (letter in SHORTHANDS) return strftimePieces(SHORTHANDS[letter]!, refuse)
    if (letter in DIRECTIVES) return [{ token: DIRECTIVES[letter]! }]
    const known = Object.keys({ ...DIRECTIVES, ...SHORTHANDS }).map((each) => `%${each}`)
    const way = letter === 's' ? `Give unit: 's' instead.` : `It may have ${known.join(' ')}.`
    return refuse(`has "${whole}", which cannot be read. ${way}`)
  })
}
