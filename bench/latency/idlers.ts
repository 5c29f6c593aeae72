import { defineModule } from 'watershed-streams'

export const MODULES = 50

/** A chain, so that one record shows that all of them work. */
export default Array.from({ length: MODULES }, (_, index) =>
  defineModule({
    name: `link-${index}`,
    input: { stream: `chain-${index}`, key: 'key' },
    output: `chain-${index + 1}`,
    state: () => ({ seen: 0 }),
    process({ key, sum }, { state, emit }) {
      emit({ key, sum: sum + ++state.seen })
    },
  }),
)
