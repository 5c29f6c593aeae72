// Writes a small batch, one that its disk has no room for, and another small one.
import { openStore } from '../../../../dist/store/open.js'

const store = await openStore(process.argv[2])
for (const batch of [Buffer.from('before'), new Uint8Array(16 << 20), Buffer.from('after')]) {
  const written = store.write({ writer: 'w', stream: 'out', batches: [{ count: 1, batch }] })
  console.log(await written.then(() => 'stored', String))
}
