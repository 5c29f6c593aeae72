import { defineModule } from 'watershed-streams'

export const keep = defineModule({
  name: 'keep',
  input: { stream: 'payments', key: 'account' },
  output: 'probes',
  state: () => ({ payments: 0, balance: 0, largest: 0 }),
  process({ account, amount, at }, { state, emit, rank }) {
    state.payments++
    state.balance += amount
    state.largest = Math.max(state.largest, amount)
    if (at !== undefined) emit({ account, at, rank, payments: state.payments })
  },
})
