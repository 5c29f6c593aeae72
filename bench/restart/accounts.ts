import { defineModule } from 'watershed-streams'

export const keep = defineModule({
  name: 'keep',
  input: { stream: 'payments', key: 'account' },
  output: 'statements',
  state: () => ({ payments: 0, balance: 0, lastAt: 0 }),
  process({ account, amount, at, wantsStatement }, { state, emit }) {
    state.payments++
    state.balance += amount
    state.lastAt = at
    if (wantsStatement) emit({ account, ...state })
  },
})
