import { defineModule, fileSink, fileSource } from 'watershed-streams'
import stopWordList from './peers/stopwords.json' with { type: 'json' }

const stopWords = new Set(stopWordList)

export const read = fileSource({
  name: 'read',
  args: { input: 'tweets.ndjson' },
  path: (args) => args.input,
  output: 'tweets',
})

export const split = defineModule({
  name: 'split',
  input: { stream: 'tweets', select: ['text'] },
  output: 'words',
  process({ text }, { emit }) {
    for (const word of text.toLowerCase().match(/[a-z]+/g) ?? []) {
      if (!stopWords.has(word)) emit({ word })
    }
  },
})

export const count = defineModule({
  name: 'count',
  input: { stream: 'words', key: 'word' },
  output: 'counts',
  state: () => ({ count: 0 }),
  process({ word }, { state, emit }) {
    if (++state.count % 25 === 0) emit({ word, count: state.count })
  },
})

export const save = fileSink({
  name: 'save',
  args: { output: 'counts.ndjson' },
  input: 'counts',
  path: (args) => args.output,
})
