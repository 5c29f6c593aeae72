// The parent behind `watershed start --detach`. Its outputs are the log file.
import { exitAfter } from '../exit.js'
import { say } from '../output.js'
import { Parent } from './parent.js'
import { receiveOrder, tell } from './protocol.js'

await exitAfter(async () => {
  say(`Starting at ${new Date().toISOString()}.`)
  process.exitCode = await new Parent(await receiveOrder(), tell).keepHost()
})
