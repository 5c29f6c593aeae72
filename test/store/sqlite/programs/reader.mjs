// Reads the start of a stream over and over, with no pause between reads.
import { openStore } from '../../../../dist/store/open.js'

const store = await openStore(process.argv[2])
console.log('ready')

async function readForEver() {
  for (;;) await store.read('out', 0, 8 << 20)
}

await Promise.all([readForEver(), readForEver()])
