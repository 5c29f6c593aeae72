import { Worker } from 'node:worker_threads'
import { linkedCode } from '../../host/code/stored.js'
import { planFor } from '../../manager/plan.js'
import type { Catalog, ModuleSpec } from '../../model/catalog.js'
import { WatershedError } from '../../model/errors.js'
import { limits } from '../../model/limits.js'
import type { Entry } from '../../model/log.js'
import type { Store } from '../../store/store.js'
import type { KeyRequest } from './key-worker.js'
import type { Trigger, Wanted } from './wanted.js'

/** Drives a `KeySearch` in a new thread, so that a module's code can neither disturb the caller nor print. */
export class KeyReader {
  private readonly worker = new Worker(new URL('./key-worker.js', import.meta.url), {
    execArgv: [],
    stdout: true,
    stderr: true,
  })
  private readonly died = new Promise<never>((_, reject) => {
    this.worker.on('error', reject)
    this.worker.on('exit', () => reject(new WatershedError('Its code called process.exit.')))
  })

  constructor() {
    this.died.catch(() => {})
    this.worker.stdout.resume()
    this.worker.stderr.resume()
  }

  async open(store: Store, catalog: Catalog, spec: ModuleSpec, trigger: Trigger): Promise<Wanted> {
    const timeCode = await Promise.all(
      planFor(spec, catalog).inputTimeCode.map((hash) => hash && linkedCode(store, hash)),
    )
    return this.ask({ spec, trigger, code: await linkedCode(store, spec.code), timeCode })
  }

  rowsOf(input: number, entry: Entry): Promise<number[]> {
    return this.ask({ input, entry })
  }

  async close(): Promise<void> {
    await this.worker.terminate()
  }

  private ask<T>(request: KeyRequest): Promise<T> {
    let timer: NodeJS.Timeout | undefined
    const answered = new Promise<T>((resolve, reject) => {
      const fact = `Its code did not answer within ${limits.openMsMax / 1000} s.`
      timer = setTimeout(() => reject(new WatershedError(fact)), limits.openMsMax)
      this.worker.once('message', resolve).postMessage(request)
    })
    return Promise.race([answered, this.died]).finally(() => clearTimeout(timer))
  }
}
