// The entry point of the thread in which module files are inspected.
import { answerWith } from './code-thread.js'
import { Inspection } from './inspection.js'

answerWith(new Inspection())
