// The escapes that mean the same inside and outside a class. The backslash has been taken.
import { propertySet } from './properties.js'
import { invalid, type Scanner } from './scanner.js'
import { escapeSet } from './sets.js'

const CONTROLS = new Map([
  ['a', 0x07],
  ['e', 0x1b],
  ['f', 0x0c],
  ['n', 0x0a],
  ['r', 0x0d],
  ['t', 0x09],
])

/** An escape that stands for a set of characters, if one is next. */
export function readSetEscape(scanner: Scanner): string | undefined {
  // In a RegExp, `\v` is one character.
  const shorthand = scanner.match(scanner.isJavaScript ? /[dDsSwWhHV]/y : /[dDsSwWhHvV]/y)
  if (shorthand !== null) return escapeSet(shorthand[0])
  const property = scanner.match(/([pP])(?:\{([^}]*)\}|([a-zA-Z]))/y)
  return property === null ? undefined : propertySet(property[2] ?? property[3]!, property[1] === 'P')
}

/** The code point that an escape stands for. */
export function readCharacterEscape(scanner: Scanner): number {
  if (scanner.isAtEnd) throw invalid('it ends in a backslash. Write \\\\ to match one')
  const coded = readCode(scanner) ?? (scanner.isJavaScript ? readJavaScriptCode(scanner) : undefined)
  if (coded !== undefined) return coded
  const codePoint = scanner.takeCodePoint()
  const letter = String.fromCodePoint(codePoint)
  const control = CONTROLS.get(letter)
  if (control !== undefined) return control
  if (letter === 'u') throw invalid('MongoDB has no \\u escape. Write \\x{00e9} for \\u00e9')
  if (/[a-zA-Z]/.test(letter)) throw invalid(`\\${letter} is unknown, incomplete or out of place`)
  return codePoint
}

function readCode(scanner: Scanner): number | undefined {
  const hex = scanner.match(/(?:x\{|N\{U\+)([\da-fA-F]+)\}|x(?!\{)([\da-fA-F]{0,2})/y)
  if (hex !== null) return checked(Number.parseInt(hex[1] ?? (hex[2] || '0'), 16))
  const octal = scanner.match(/o\{([0-7]+)\}|([0-7]{1,3})/y)
  if (octal !== null) return checked(Number.parseInt(octal[1] ?? octal[2]!, 8))
  const control = scanner.match(/c([ -~])/y)
  return control === null ? undefined : control[1]!.toUpperCase().charCodeAt(0) ^ 0x40
}

function readJavaScriptCode(scanner: Scanner): number | undefined {
  if (scanner.take('v')) return 0x0b
  const pair = scanner.match(/u([dD][89abAB][\da-fA-F]{2})\\u([dD][c-fC-F][\da-fA-F]{2})/y)
  if (pair !== null) return String.fromCharCode(Number(`0x${pair[1]}`), Number(`0x${pair[2]}`)).codePointAt(0)
  const single = scanner.match(/u(?:\{([\da-fA-F]+)\}|([\da-fA-F]{4}))/y)
  return single === null ? undefined : checked(Number(`0x${single[1] ?? single[2]}`))
}

function checked(codePoint: number): number {
  if (codePoint <= 0x10ffff && (codePoint < 0xd800 || codePoint > 0xdfff)) return codePoint
  throw invalid(`U+${codePoint.toString(16).toUpperCase()} is not a character. Write the whole code point`)
}
