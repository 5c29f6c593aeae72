import { defineJoin, defineModule, defineWindow } from '../../dist/index.js'

export const word = (word: string): { word: string } => ({ word })

export const count = defineModule({
  name: 'count',
  input: { stream: 'words', key: 'word' },
  output: 'counts',
  state: () => ({ count: 0 }),
  process({ word }, { state, emit }) {
    state.count++
    if (word === 'bad') throw new Error('That word is not allowed')
    emit({ word, count: state.count })
  },
})

export const NOON = Date.UTC(2025, 0, 1, 12)

export const click = (user: string, second: number): { user: string; at: Date } => ({
  user,
  at: new Date(NOON + second * 1000),
})

export const perMinute = defineWindow({
  name: 'per-minute',
  input: { stream: 'clicks', key: 'user' },
  output: 'rates',
  window: { size: '1m' },
  initial: () => 0,
  add: (clicks) => clicks + 1,
  result: (clicks, { key, start, ended, emit }) => emit({ user: key, minute: (start - NOON) / 60_000, clicks, ended }),
})

export const bought = defineJoin({
  name: 'bought',
  left: { stream: 'clicks', key: 'user' },
  right: { stream: 'orders', key: 'user' },
  within: '10s',
  output: 'sales',
  match: ({ user }, _, { emit }) => emit({ user, bought: true }),
  unmatched: ({ user }, { emit }) => emit({ user, bought: false }),
})
