import { DateTime } from 'luxon'
import { UsageError } from '../../model/errors.js'
import { type Piece, piecesOf, UTC_NAME } from './tokens.js'
import type { Zone } from './zone.js'

const ENGLISH = { locale: 'en-US', numberingSystem: 'latn' } as const
const SAMPLE = DateTime.utc(2024, 11, 23, 17, 45, 56, 789, ENGLISH)
const OPTIONS = { ...ENGLISH, zone: 'utc' }
const OFFSETS: Piece[] = [{ text: 'UTC' }, { token: 'ZZZ' }, { token: 'ZZ' }, { text: 'Z' }, { text: 'GMT' }]

export interface Format {
  /** Epoch milliseconds, or NaN. */
  read(text: string): number
  example: string
}

export function formatFor(subject: string, format: string, zone: Zone): Format {
  const refuse = (fact: string): never => {
    throw new UsageError(`${subject} has the format "${format}", which ${fact}`)
  }
  const pieces = piecesOf(singleSpaced(format), refuse)
  const tokens = pieces.flatMap((piece) => ('token' in piece ? [piece.token] : []))
  checkTokens(tokens, refuse)
  const spellings = spellingsOf(pieces)
  const parsers = spellings.map((spelling) => DateTime.buildFormatParser(spelling, ENGLISH))
  const namesZone = tokens.some((token) => isOffset(token) || token === 'z')
  const parse = (text: string): number => {
    for (const parser of parsers) {
      const time = DateTime.fromFormatParser(text, parser, OPTIONS)
      if (time.isValid) return namesZone ? time.toMillis() : zone(time.toMillis())
    }
    return Number.NaN
  }

  const example = SAMPLE.toFormat(spellings[0]!)
  try {
    parse(example)
  } catch (error) {
    refuse(`has tokens that do not go together: ${(error as Error).message}.`)
  }
  // Parsing takes microseconds, and neighbouring lines of a log often have the same time.
  let last = { text: '', time: Number.NaN }
  return {
    example,
    read(text) {
      if (text !== last.text) last = { text, time: parse(singleSpaced(text)) }
      return last.time
    },
  }
}

/** Luxon would fill in today's date for what is missing, and let the second of two tokens win. */
function checkTokens(tokens: string[], refuse: (fact: string) => never): void {
  const letters = tokens.map((token) => token[0]!.replace('L', 'M')).join('')
  const hint = 'The month is MM or %m, and the minute is mm or %M.'
  if (/([yMdHhms]).*\1/.test(letters)) refuse(`gives one part of the time twice. ${hint}`)
  if (!/[yk]/.test(letters)) refuse('has no year. If the text has none, give "time" a function that adds it.')
  if (letters.includes('d') && !letters.includes('M')) refuse(`has a day but no month. ${hint}`)
}

/** The format in Luxon's tokens, once for each way that its offset may be written. */
function spellingsOf(pieces: Piece[]): string[] {
  const spell = (offset: Piece): string =>
    luxonText(pieces.map((piece) => ('token' in piece && isOffset(piece.token) ? offset : piece)))
  const given = pieces.filter((piece) => 'token' in piece && piece.token.startsWith('Z'))
  return [...new Set([...given, ...OFFSETS].map(spell))]
}

/** Neighbouring texts share their quotes, since two quotes in a row are an apostrophe. */
function luxonText(pieces: Piece[]): string {
  let spelled = ''
  let text = ''
  for (const piece of [...pieces, { token: '' }]) {
    if ('text' in piece) text += piece.text
    else {
      spelled += text.replace(/[^']+|'/g, (part) => (part === "'" ? "''" : `'${part}'`)) + piece.token
      text = ''
    }
  }
  return spelled
}

function isOffset(token: string): boolean {
  return token.startsWith('Z') || token === UTC_NAME
}

/** Days are often padded with a space, as in `Nov  3`. */
function singleSpaced(text: string): string {
  return text.trim().replace(/\s+/g, ' ')
}
