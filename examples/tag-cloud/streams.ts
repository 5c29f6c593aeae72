import { defineStream } from 'watershed-streams'

export interface Word {
  word: string
  hashtag: boolean
}

export interface WordCount {
  word: string
  count: number
}

export const words = defineStream<Word>({ name: 'words' })

/** A word's count so far, at every 25th use. */
export const counts = defineStream<WordCount>({ name: 'counts' })

/** Every word's count, once the posts have ended. */
export const totals = defineStream<WordCount>({ name: 'totals' })
