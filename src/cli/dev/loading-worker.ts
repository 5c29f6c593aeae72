// The entry point of the thread in which dev loads saved files.
import { answerWith } from '../../host/code/code-thread.js'
import { ENGINE_PACKAGE } from '../../host/code/packages.js'
import { Loading } from './loading.js'

answerWith(new Loading())
// Every module file imports the engine, so that is loaded while the thread waits for a save.
await import(ENGINE_PACKAGE)
