// The entry point of the thread in which a trace runs a module's key functions.
import { parentPort } from 'node:worker_threads'
import type { Entry } from '../../model/log.js'
import { KeySearch, type SearchOrder } from './key-search.js'

export type KeyRequest = SearchOrder | { input: number; entry: Entry }

let search: KeySearch
parentPort!.on('message', async (request: KeyRequest) => {
  if ('entry' in request) return parentPort!.postMessage(search.rowsOf(request.input, request.entry))
  search = await KeySearch.open(request)
  parentPort!.postMessage(search.wanted)
})
