import { Worker } from 'node:worker_threads'
import { type ErrorReport, errorFrom, UsageError } from '../../model/errors.js'
import { limits } from '../../model/limits.js'
import { sendOutputToStderr } from '../thread.js'
import type { Inspected, InspectRequest, Trial } from './inspection.js'

/** Drives an `Inspection` in a new thread, so that nothing a file does can disturb the caller. */
export class Inspector {
  private readonly worker = new Worker(new URL('./inspection-worker.js', import.meta.url), {
    execArgv: [],
    stdout: true,
  })
  private readonly died = new Promise<never>((_, reject) => {
    const refuse = (fact: string): void => reject(new UsageError(`The module's code ${fact}`))
    this.worker.on('error', (error) => refuse(`threw as it was loaded or opened. ${error?.stack ?? error}`))
    this.worker.on('exit', () => refuse('called process.exit as it was loaded or opened. Throw an error there.'))
  })

  constructor() {
    this.died.catch(() => {})
    sendOutputToStderr(this.worker)
  }

  inspect(request: InspectRequest): Promise<Inspected> {
    return this.ask(request)
  }

  attempt(trials: Trial[]): Promise<void> {
    return this.ask(trials)
  }

  async close(): Promise<void> {
    await this.worker.terminate()
  }

  private async ask<T>(request: InspectRequest | Trial[]): Promise<T> {
    let timer: NodeJS.Timeout | undefined
    const answered = new Promise<T>((resolve, reject) => {
      this.worker.once('message', ({ result, error }: { result: T; error?: ErrorReport }) =>
        error ? reject(errorFrom(error)) : resolve(result),
      )
      const fact = `The module's code did not load and open within ${limits.openMsMax / 1000} s.`
      timer = setTimeout(() => reject(new UsageError(`${fact} Look for a call that never returns.`)), limits.openMsMax)
      this.worker.postMessage(request)
    })
    return Promise.race([answered, this.died]).finally(() => clearTimeout(timer))
  }
}
