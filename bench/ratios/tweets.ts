import { CACHE, floor } from '../contenders.js'
import { cached, generated } from '../inputs.js'

export interface Tweets {
  input: string
  /** The floor's counts of them. */
  expected: string
}

export function tweetsOf(count: number): Tweets {
  const input = generated('wordcount', 'tweets', count)
  const expected = cached(`counts-${count}.ndjson`, (output) =>
    floor.command('wordcount', { input, output, scratch: CACHE }),
  )
  return { input, expected }
}
