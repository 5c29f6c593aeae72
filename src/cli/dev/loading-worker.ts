// The entry point of the thread in which dev loads saved files.
// Every module file imports the engine, so that is loaded while the thread waits for a save.
import '../../index.js'
import { answerWith } from '../../host/code/code-thread.js'
import { Loading } from './loading.js'

answerWith(new Loading())
