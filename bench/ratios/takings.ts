import { defineModule } from 'watershed-streams'

export const takings = Array.from({ length: 7 }, (_, index) =>
  defineModule({
    name: `takings-${index}`,
    input: { stream: 'orders', key: 'shop' },
    state: () => ({ cents: 0 }),
    process({ quantity, cents, paid }, { state }) {
      if (paid) state.cents += quantity * cents
    },
  }),
)
