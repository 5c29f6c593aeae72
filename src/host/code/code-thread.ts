// A thread that loads users' code for a client, so that nothing a file does can disturb the caller.
import { parentPort, Worker } from 'node:worker_threads'
import { flushOutput } from '../../instance/setting.js'
import { mapStacks } from '../../instance/stacks.js'
import { type ErrorReport, errorFrom, reportOf, UsageError } from '../../model/errors.js'
import { limits } from '../../model/limits.js'
import { sendOutputToStderr } from '../thread.js'

type Service<Self> = { [Method in keyof Self]: (...parts: never[]) => Promise<unknown> }

/** Calls the methods of the object that the thread's entry point has given to `answerWith`, one at a time. */
export class CodeThread<Remote extends Service<Remote>> {
  private readonly worker: Worker
  private readonly died: Promise<never>

  constructor(entry: URL) {
    this.worker = new Worker(entry, { execArgv: [], stdout: true })
    this.died = new Promise<never>((_, reject) => {
      const refuse = (fact: string): void => reject(new UsageError(`The module's code ${fact}`))
      this.worker.on('error', (error) => refuse(`threw as it was loaded or opened. ${error?.stack ?? error}`))
      this.worker.on('exit', () => refuse('called process.exit as it was loaded or opened. Throw an error there.'))
    })
    this.died.catch(() => {})
    sendOutputToStderr(this.worker)
  }

  call<Method extends keyof Remote>(
    method: Method,
    ...parts: Parameters<Remote[Method]>
  ): Promise<Awaited<ReturnType<Remote[Method]>>> {
    const answered = new Promise<Awaited<ReturnType<Remote[Method]>>>((resolve, reject) => {
      this.worker.once('message', ({ result, error }: { result: never; error?: ErrorReport }) =>
        error ? reject(errorFrom(error)) : resolve(result),
      )
      this.worker.postMessage([method, parts])
    })
    return Promise.race([answered, this.died])
  }

  async close(): Promise<void> {
    await this.worker.terminate()
  }
}

/** For a call that loads or opens users' code. */
export function inTime<Result>(call: Promise<Result>): Promise<Result> {
  let timer: NodeJS.Timeout | undefined
  const late = new Promise<never>((_, reject) => {
    const fact = `The module's code did not load and open within ${limits.openMsMax / 1000} s.`
    timer = setTimeout(() => reject(new UsageError(`${fact} Look for a call that never returns.`)), limits.openMsMax)
  })
  return Promise.race([call, late]).finally(() => clearTimeout(timer))
}

export function answerWith<Remote extends Service<Remote>>(remote: Remote): void {
  mapStacks()
  parentPort!.on('message', async ([method, parts]: [keyof Remote, never[]]) => {
    const answer = await remote[method](...parts).then(
      (result) => ({ result }),
      (error) => ({ error: reportOf(error) }),
    )
    await flushOutput()
    parentPort!.postMessage(answer)
  })
}
