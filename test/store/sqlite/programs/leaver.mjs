// Ends in one of several ways, and never closes its store.
import { openStore } from '../../../../dist/store/open.js'

const [folder, way] = process.argv.slice(2)
const opening = openStore(folder)
if (way === 'exits while opening') process.exit(3)
const store = await opening
const write = (batch) => store.write({ writer: 'w', stream: 'out', batches: [{ count: 1, batch }] })
await write(Buffer.from('acknowledged'))

if (way === 'stops watching') {
  const stop = store.watch(({ outside }) => {
    if (!outside) return
    console.log('heard')
    stop()
  })
  console.log('watching')
} else if (way === 'lists its addons') {
  const { createRequire } = await import('node:module')
  console.log(Object.keys(createRequire(import.meta.url).cache).filter((file) => file.endsWith('.node')).length)
} else if (way === 'exits while writing') {
  store.watch(() => {})
  const writes = Array.from({ length: 20 }, () => write(new Uint8Array(1 << 20)))
  await writes[0]
  process.exit(3)
}
