// Keeps the store saturated with writes of two batches, and prints how many records are acknowledged.
import { openStore } from '../../../../dist/store/open.js'

const [folder, stream, batchBytes] = process.argv.slice(2)
const store = await openStore(folder)
const batch = { count: 1, batch: new Uint8Array(Number(batchBytes)).fill(7) }

async function writeForEver() {
  for (;;) {
    const { offset, count } = await store.write({ writer: 'w', stream, batches: [batch, batch] })
    console.log(offset + count)
  }
}

await Promise.all([writeForEver(), writeForEver(), writeForEver()])
