import { defineModule } from 'watershed-streams'
import { stir } from './stir.mjs'

export const stirring = defineModule({
  name: 'stirring',
  input: 'seeds',
  output: 'results',
  process({ seed }, { emit }) {
    emit({ seed, result: stir(seed) })
  },
})
