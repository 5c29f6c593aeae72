import { setTimeout as sleep } from 'node:timers/promises'
import { defineModule } from 'watershed-streams'

export const wait = defineModule({
  name: 'wait',
  input: 'requests',
  output: 'answers',
  instances: 'per-host',
  async process({ id }, { emit }) {
    await sleep(5)
    emit({ id })
  },
})
