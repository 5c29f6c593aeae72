// On a line of input: opens the store, adds a module if it is the first, and prints whether it could claim it.
import { once } from 'node:events'
import { openStore } from '../../../../dist/store/open.js'

const [folder, id] = process.argv.slice(2)
console.log('ready')
await once(process.stdin, 'data')
const store = await openStore(folder)
await store.changeCatalog({ version: 0, modules: [{ name: 'a', kind: 'module', code: 'c', inputs: [], outputs: [] }] })
await store.heartbeat({ id, name: id }, 600_000)
await store.place([['a', { count: 1, hosts: [id], owners: Array(256).fill(0) }]], 1)
console.log(
  (await store.claim({ module: 'a', rank: 0, host: id, catalogVersion: 1, build: '' })) ? 'claimed' : 'refused',
)
