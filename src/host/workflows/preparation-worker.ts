// The entry point of the thread in which a workflow is prepared.
import { answerWith } from '../code/code-thread.js'
import { Preparation } from './preparation.js'

answerWith(new Preparation())
