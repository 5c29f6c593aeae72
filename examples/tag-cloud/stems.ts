// A second application. All that it knows of the tag cloud is the stream "words".
import { stemmer } from 'stemmer'
import { defineModule, defineStream } from 'watershed-streams'
import { words } from './streams.js'

const stems = defineStream<{ stem: string; word: string }>({ name: 'stems' })

export const stem = defineModule({
  name: 'stem',
  // The stemmer knows English words only. The filter holds for history and for live records alike.
  input: { stream: words, from: 'beginning', filter: { hashtag: false, word: { $regex: '^[a-z]+$' } } },
  output: stems,
  process({ word }, { emit }) {
    emit({ stem: stemmer(word), word })
  },
})

export const countStems = defineModule({
  name: 'count-stems',
  input: { stream: stems, key: 'stem' },
  output: 'stem-counts',
  state: () => ({ count: 0, forms: [] as string[] }),
  process({ stem, word }, { state, emit }) {
    if (!state.forms.includes(word)) state.forms.push(word)
    if (++state.count % 25 === 0) emit({ stem, ...state })
  },
})
