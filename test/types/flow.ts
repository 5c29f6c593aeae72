// Checked by the compiler, never run.
import { expectTypeOf } from 'vitest'
import {
  defineModule,
  defineSink,
  defineSource,
  defineStream,
  fileSink,
  openWatershed,
  type RecordOf,
} from 'watershed-streams'
import { z } from 'zod'

interface Post {
  id: number
  text: string
  user: { name: string }
}

const posts = defineStream<Post>({ name: 'posts' })
const words = defineStream<{ word: string }>({ name: 'words' })
const sizes = defineStream({ name: 'sizes', schema: z.object({ size: z.string().transform(Number) }) })
expectTypeOf<RecordOf<typeof sizes>>().toEqualTypeOf<{ size: number }>()

defineModule({
  name: 'typed',
  input: { stream: posts, key: 'user.name' },
  output: words,
  state: () => ({ count: 0 }),
  broadcastState: () => ({ banned: new Set<string>() }),
  open: async () => ({ port: 1 }),
  close: ({ resources }) => void expectTypeOf(resources).toEqualTypeOf<{ port: number }>(),
  process(post, ctx) {
    expectTypeOf(post).toEqualTypeOf<Post>()
    expectTypeOf(ctx.state).toEqualTypeOf<{ count: number }>()
    expectTypeOf(ctx.broadcastState.banned).toEqualTypeOf<Set<string>>()
    expectTypeOf(ctx.resources).toEqualTypeOf<{ port: number }>()
    ctx.emit({ word: post.text })
    // @ts-expect-error: a word is text
    ctx.emit({ word: post.id })
    // @ts-expect-error: state is changed in place
    ctx.state = { count: 1 }
  },
  onEnd(ctx) {
    expectTypeOf(ctx.state.count).toBeNumber()
    // @ts-expect-error: an end has no record
    ctx.meta
  },
})

defineModule({
  name: 'open-takes-its-context',
  input: 'any',
  open: ({ args }) => ({ url: String(args.url) }),
  process: (_, { resources }) => void expectTypeOf(resources).toEqualTypeOf<{ url: string }>(),
})

defineModule({
  name: 'open-comes-last',
  input: 'any',
  process: (_, { resources }) => void expectTypeOf(resources).toEqualTypeOf<{ port: number }>(),
  open: () => ({ port: 1 }),
})

defineModule({
  name: 'by-name',
  input: { stream: 'any', key: (record) => record.user.id, select: ['whatever'] },
  output: 'other',
  process(record, { emit, state }) {
    expectTypeOf(record.anything).toBeAny()
    expectTypeOf(state).toBeUndefined()
    emit({ anything: 1 })
    // @ts-expect-error: a record is an object
    emit(1)
  },
})

defineModule({
  name: 'selected',
  input: { stream: posts, select: ['id', 'text'], key: ['id', 'user'] },
  process: (post) => void expectTypeOf(post).toEqualTypeOf<{ id: number; text: string }>(),
})

defineModule({
  name: 'key-function',
  input: {
    stream: posts,
    key(post) {
      expectTypeOf(post).toEqualTypeOf<Post>()
      return post.id
    },
  },
  process: (post) => void expectTypeOf(post).toEqualTypeOf<Post>(),
})

defineModule({
  name: 'key-arrow',
  input: { stream: posts, key: (post) => post.user.name },
  process: (post) => void expectTypeOf(post).toEqualTypeOf<Post>(),
})

defineModule({
  name: 'several',
  input: [{ stream: posts, key: 'id' }, sizes],
  output: [words, sizes],
  process(record, ctx) {
    expectTypeOf(record).toEqualTypeOf<Post | { size: number }>()
    if (ctx.isFrom(posts, record)) expectTypeOf(record).toEqualTypeOf<Post>()
    else expectTypeOf(record).toEqualTypeOf<{ size: number }>()
    ctx.emitTo(sizes, { size: '1' })
    ctx.emitTo('words', { word: 'a' })
    // @ts-expect-error: a producer gives the schema's input
    ctx.emitTo(sizes, { size: 1 })
    // @ts-expect-error: not an output
    ctx.emitTo(posts, { id: 1, text: '', user: { name: '' } })
  },
})

defineModule({
  name: 'destructured-guard',
  input: [posts, words],
  output: ['a', 'b'],
  process(record, { isFrom, emitTo }) {
    if (isFrom(words, record)) emitTo('a', { word: record.word })
    // @ts-expect-error: not an output
    else emitTo('c', { id: record.id })
  },
})

// @ts-expect-error: no such field
defineModule({ name: 'm', input: { stream: posts, key: 'usr' }, process() {} })
// @ts-expect-error: no such field
defineModule({ name: 'm', input: { stream: posts, key: ['id', 'usr'] }, process() {} })
// @ts-expect-error: no such field inside the user
defineModule({ name: 'm', input: { stream: posts, key: 'user.nmae' }, process() {} })
// @ts-expect-error: a field of the other input
defineModule({ name: 'm', input: [posts, { stream: words, key: 'id' }], process() {} })
// @ts-expect-error: no such field
defineModule({ name: 'm', input: { stream: posts, select: ['txt'] }, process() {} })
// @ts-expect-error: no such option
defineModule({ name: 'm', input: posts, instanses: 2, process() {} })
// @ts-expect-error: state is an object
defineModule({ name: 'm', input: posts, state: () => 0, process() {} })
// @ts-expect-error: no such field
fileSink({ name: 's', input: { stream: posts, select: ['txt'] }, path: 'posts.csv' })

defineSource({
  name: 'resumes',
  output: words,
  async *read({ position = 0 }) {
    yield { records: [{ word: 'a' }], position: position + 1 }
  },
})

defineSource({
  name: 'wrong',
  output: words,
  // @ts-expect-error: a word is text
  async *read() {
    yield { records: [{ word: 1 }] }
  },
})

defineSink({
  name: 'sink',
  input: { stream: posts, select: ['id'] },
  open: () => ({ ids: [0] }),
  write(records, { resources }) {
    expectTypeOf(records).toEqualTypeOf<{ id: number }[]>()
    return resources.ids.push(...records.map(({ id }) => id))
  },
})

const ws = await openWatershed()
await ws.write(sizes, [{ size: '1' }])
// @ts-expect-error: a writer gives the schema's input
await ws.write(sizes, [{ size: 1 }])
for await (const record of ws.read(sizes)) expectTypeOf(record).toEqualTypeOf<{ size: number }>()
for await (const { record } of ws.read(posts, { meta: true })) expectTypeOf(record).toEqualTypeOf<Post>()
for await (const record of ws.read('any')) expectTypeOf(record.anything).toBeAny()
