/** What a host says of a module that it runs. */
export interface ModuleReport {
  /** `failing` is paused, and trying again now and then, because all its calls fail. */
  state: 'starting' | 'running' | 'failing' | 'failed'
  /** Why it last failed, until it commits work again. */
  error?: string
  /** Records read and written each second, lately. */
  inputRate: number
  outputRate: number
  /** A source that spends its time waiting for its outside world. */
  waiting: boolean
}

/** Plain JSON, written whole with each heartbeat. */
export interface HostReport {
  /** New each time a host starts. */
  id: string
  name: string
  /** Where `pid` has its meaning. */
  machine: string
  pid: number
  /** The name of its machine. Hosts that share one see the same files. */
  disk: string
  startedAt: number
  resources: string[]
  capacity: number
  /** It runs no other modules. */
  only?: string[]
  stopping?: true
  /** The modules that it cannot run, and why. */
  unfit: Record<string, string>
  modules: Record<string, ModuleReport>
}
