import { pbkdf2Sync } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { defineModule, type Instances } from 'watershed-streams'
import { samplesNeeded, sstScore } from '../../examples/change-detection/sst.js'

const SST = { w: 40, n: 40, g: 20, r: 5 }
const HASH_ROUNDS = 12_000

// A definition cannot take its instances from `args`, and every process of the benchmark has this variable.
const instances: Instances = JSON.parse(process.env.BENCH_INSTANCES!)

export const work = defineModule({
  name: 'work',
  input: 'requests',
  output: 'answers',
  instances,
  args: { work: 'wait' },
  async process({ id, at }, { args, emit }) {
    if (args.work === 'wait') await sleep(10)
    else if (args.work === 'hash') pbkdf2Sync(String(id), 'salt', HASH_ROUNDS, 32, 'sha256')
    else
      sstScore(
        Array.from({ length: samplesNeeded(SST) }, (_, t) => Math.sin(t / 3) + Math.sin(id + t * t)),
        SST,
      )
    emit({ id, at })
  },
})
