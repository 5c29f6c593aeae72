// Checked by the compiler, never run.
import { expectTypeOf } from 'vitest'
import { defineModule, defineSink, defineStream, fileSink, type InputOptions } from 'watershed-streams'

interface Comment {
  at: Date
  author?: { name: string; home: { town: string } | null }
  tags: { label: string }[]
  extra: Record<string, unknown>
  parent?: Comment
}

const comments = defineStream<Comment>({ name: 'comments' })
const words = defineStream<{ word: string }>({ name: 'words' })
type Key = InputOptions<typeof comments>['key']

export const good: Key[] = [
  'author.home.town',
  'tags.0.label',
  'extra.any.thing',
  'parent.parent.parent.parent.parent.parent.at',
]
// @ts-expect-error: no such field at the third level
export const misspelt: Key = 'author.home.twon'
// @ts-expect-error: text has no fields
export const inText: Key = 'author.name.length'
// @ts-expect-error: nor has a date
export const inDate: Key = 'at.getTime'
// @ts-expect-error: a list is entered by a number
export const inList: Key = 'tags.label'

defineModule({
  name: 'each-input-has-its-own',
  input: [
    { stream: comments, key: (comment) => expectTypeOf(comment).toEqualTypeOf<Comment>() },
    { stream: words, key: (word) => expectTypeOf(word).toEqualTypeOf<{ word: string }>() },
    { stream: 'any', key: (record) => expectTypeOf(record.anything).toBeAny(), broadcast: false },
  ],
  process() {},
})

defineModule({
  name: 'beside-a-stream',
  input: [words, { stream: comments, key: (comment) => comment.at }],
  process: (record) => void expectTypeOf(record).toEqualTypeOf<Comment | { word: string }>(),
})

defineSink({ name: 's', input: { stream: words, key: (word) => expectTypeOf(word.word).toBeString() }, write() {} })
// @ts-expect-error: no such field
fileSink({ name: 's', input: { stream: words, key: (word) => word.text }, path: 'words.csv' })
// @ts-expect-error: not a truth value
defineModule({ name: 'm', input: { stream: words, broadcast: 'yes' }, process() {} })
