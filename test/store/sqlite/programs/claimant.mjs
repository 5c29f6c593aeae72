// On a line of input: opens the store, adds a module if it is the first, and prints whether it could claim it.
import { once } from 'node:events'
import { openStore } from '../../../../dist/store/open.js'

const [folder, id] = process.argv.slice(2)
console.log('ready')
await once(process.stdin, 'data')
const store = await openStore(folder)
await store.changeCatalog({ version: 0, modules: [{ name: 'a', kind: 'module', code: 'c', inputs: [], outputs: [] }] })
await store.heartbeat({ id }, 600_000)
console.log((await store.claim('a', id, 1)) ? 'claimed' : 'refused')
