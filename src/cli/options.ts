import { InvalidArgumentError, Option } from 'commander'

/** The options that every command takes. */
export interface GlobalOptions {
  store?: string
  json?: boolean
}

export type Pairs = Record<string, string>

export function parseFolder(text: string): string {
  // An unset shell variable must not fall back to the default store.
  if (text === '') throw new InvalidArgumentError('It must name a folder.')
  return text
}

export function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.')
  return Number(text)
}

/** Adds `name=value` to the pairs given so far. The last one of a name wins. */
export function parsePair(text: string, earlier: Pairs = {}): Pairs {
  const at = text.indexOf('=')
  if (at < 1) throw new InvalidArgumentError('It must have the form name=value.')
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) }
}

/** Values stay text: the library converts each to the type of its default. */
export function argOption(): Option {
  return new Option('--arg <name=value>', "override a module's default argument; may be repeated").argParser(parsePair)
}

export function fromOption(purpose: string): Option {
  return new Option(
    '--from <time>',
    `${purpose}: beginning, now, a date such as 2025-03-01T12:00Z, or an age such as 2h`,
  )
}
