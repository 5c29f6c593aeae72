// The driver cuts text at a NUL and replaces lone surrogates, so these are stored as U+0001 and four hex digits.
// Part of the stored format. Ordinary names, and all JSON, are stored as they are.

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is escaped
const UNSTORABLE = /[\u0000\u0001\p{Surrogate}]/gu
// biome-ignore lint/suspicious/noControlCharactersInRegex: it is the escape
const ESCAPED = /\u0001(.{4})/g

export function escapeText(text: string): string {
  return text.replace(UNSTORABLE, (unit) => `\u0001${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

export function unescapeText(text: string): string {
  return text.replace(ESCAPED, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
}
