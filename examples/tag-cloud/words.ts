import type { Word } from './streams.js'

const LINK_OR_MENTION = /https?:\/\/\S+|\bwww\.\S+|@\w+/g
const HTML_ENTITY = /&(?:amp|lt|gt|quot);/g
const WORD = /(#?)(\p{L}[\p{L}\p{M}\p{N}]*(?:'\p{L}+)*)/gu

export const STOP_WORDS: ReadonlySet<string> = new Set(
  `about after again all am an and any are as at be because been before but by can can't could did didn't do does
  don't for from get got had has have he he's her here him his how i'm if in into is isn't it it's its just me more
  my no not now of off on one only or our out over rt she so some still than that that's the their them then there
  they this to too up us very was we were what when where which while who why will with would you your`.split(/\s+/),
)

/** The words of a post in lower case, without links, mentions, stop words and single letters. */
export function* wordsOf(text: string): Generator<Word> {
  const plain = text.toLowerCase().replaceAll('’', "'").replace(LINK_OR_MENTION, ' ').replace(HTML_ENTITY, ' ')
  for (const [, hash, word = ''] of plain.matchAll(WORD)) {
    if (word.length > 1 && !STOP_WORDS.has(word)) yield { word, hashtag: hash === '#' }
  }
}
