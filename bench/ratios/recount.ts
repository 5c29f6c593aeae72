// The word count under other names, so that it starts afresh in a store where that has run.
import { defineModule, fileSink, fileSource } from 'watershed-streams'
import stopWordList from '../peers/stopwords.json' with { type: 'json' }

const stopWords = new Set(stopWordList)

export const read = fileSource({
  name: 'read-again',
  args: { input: '' },
  path: (args) => args.input,
  output: 'tweets-again',
})

export const split = defineModule({
  name: 'split-again',
  input: { stream: 'tweets-again', select: ['text'] },
  output: 'words-again',
  process({ text }, { emit }) {
    for (const word of text.toLowerCase().match(/[a-z]+/g) ?? []) {
      if (!stopWords.has(word)) emit({ word })
    }
  },
})

export const count = defineModule({
  name: 'count-again',
  input: { stream: 'words-again', key: 'word' },
  output: 'counts-again',
  state: () => ({ count: 0 }),
  process({ word }, { state, emit }) {
    if (++state.count % 25 === 0) emit({ word, count: state.count })
  },
})

export const save = fileSink({
  name: 'save-again',
  args: { output: '' },
  input: 'counts-again',
  path: (args) => args.output,
})
