import { defineModule } from 'watershed-streams'

export const price = defineModule({
  name: 'price',
  input: 'orders',
  output: 'priced',
  process({ id, customer, quantity, cents }, { emit }) {
    emit({ id, customer, amount: quantity * cents })
  },
})

export const total = defineModule({
  name: 'total',
  input: { stream: 'priced', key: 'customer' },
  output: 'totals',
  state: () => ({ spent: 0 }),
  process({ id, customer, amount }, { state, emit }) {
    state.spent += amount
    emit({ id, customer, spent: state.spent })
  },
})

export const grade = defineModule({
  name: 'grade',
  input: 'totals',
  output: 'grades',
  process({ id, customer, spent }, { emit }) {
    emit({ id, customer, spent, grade: spent >= 10_000 ? 'gold' : 'plain' })
  },
})
