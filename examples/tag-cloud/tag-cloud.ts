import { rename, writeFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { defineModule, defineSink, fileSource } from 'watershed-streams'
import { counts, totals, type WordCount, words } from './streams.js'
import { cloudSvg, mostUsed } from './svg.js'
import { wordsOf } from './words.js'

const beside = (file: string): string => fileURLToPath(new URL(file, import.meta.url))

export const read = fileSource({
  name: 'read-posts',
  args: { input: beside('posts.csv') },
  path: (args) => args.input,
  output: 'posts',
})

export const split = defineModule({
  name: 'split',
  args: { field: 'text' },
  input: 'posts',
  output: words,
  process(post, { args, emit }) {
    // A plain text file gives { line }.
    const text = args.field in post ? post[args.field] : post.line
    if (text === undefined) throw new Error(`The post has no "${args.field}". Name its text with --arg field=NAME.`)
    for (const word of wordsOf(String(text ?? ''))) emit(word)
  },
})

export const count = defineModule({
  name: 'count',
  input: { stream: words, key: 'word' },
  output: [counts, totals],
  state: () => ({ count: 0 }),
  process({ word }, { state, emitTo }) {
    if (++state.count % 25 === 0) emitTo(counts, { word, count: state.count })
  },
  onEnd({ key, state, emitTo }) {
    emitTo(totals, { word: key, count: state.count })
  },
})

export const draw = defineSink({
  name: 'draw',
  args: { output: beside('cloud.svg') },
  input: [counts, totals],
  open({ args, directory, log }) {
    log(`the cloud goes to ${resolve(directory, args.output)}`)
  },
  // Counts only grow, so the words in the cloud are all that the checkpoint needs.
  async write(reports, { checkpoint = [], args, directory }): Promise<WordCount[]> {
    const shown = mostUsed([...checkpoint, ...reports])
    const path = resolve(directory, args.output)
    // Renamed into place, so that a viewer never finds half a picture.
    await writeFile(`${path}.part`, cloudSvg(shown), { flush: true })
    await rename(`${path}.part`, path)
    return shown
  },
})
