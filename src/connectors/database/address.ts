import { unescape as percentDecode } from 'node:querystring'
import { UsageError, WatershedError } from '../../model/errors.js'

const UNSET = 'If it comes from an environment variable, set that both where it is added and where its host runs.'
const PARTS = /^([a-z+]+):\/\/(?:([^/?#]*)@)?([^/?#]*)([^?]*)(?:\?(.*))?$/s
const HOSTS = /^(?:(?:\[[^\]]*\]|[^:,]*)(?::\d+)?(?:,|$))+$/
const SECRET_PARAMETER = /password|secret|token|authMechanismProperties/i

/** A connector's URL. It puts the driver's errors into words that hold no password. */
export class Address {
  readonly #url: string
  readonly #secrets: string[]
  private readonly server: string

  constructor(
    readonly owner: string,
    given: unknown,
    product: string,
    schemes: readonly string[],
    /** The option that gave it. */
    readonly option = 'url',
  ) {
    if (given === undefined || given === '') throw new UsageError(`${owner} needs the option "${option}". ${UNSET}`)
    const [, scheme = '', login = '', hosts = '', path = '', query = ''] = PARTS.exec(String(given)) ?? []
    if (!schemes.includes(scheme)) {
      throw new UsageError(`${owner} has a "${option}" that does not start with ${schemes[0]}://. ${UNSET}`)
    }
    // A driver would take the parts of such a password for a host or a database, and name them in its errors.
    if (!HOSTS.test(hosts) || /[@#]/.test(path) || /^[^=]*@/.test(query)) {
      throw new UsageError(
        `${owner} has a malformed "${option}". Percent-encode any of "/?#@:" in its user and password.`,
      )
    }
    const inQuery = query.split('&').filter((parameter) => SECRET_PARAMETER.test(parameter.split('=')[0]!))
    const secrets = [/:(.*)/s.exec(login)?.[1], ...inQuery.map((parameter) => /=(.*)/s.exec(parameter)?.[1])]
    this.#secrets = secrets.flatMap((secret) => (secret ? [secret, percentDecode(secret)] : []))
    this.#url = String(given)
    this.server = hosts ? `${product} at ${hosts}` : product
  }

  get url(): string {
    return this.#url
  }

  withoutSecrets(text: string): string {
    return this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text)
  }

  /** The driver's error is not kept as a cause, since its fields may hold the URL. */
  explain(error: unknown): WatershedError {
    if (error instanceof WatershedError) return error
    const { message } = (error instanceof AggregateError ? error.errors[0] : error) as Error
    const fact = this.withoutSecrets(String(message)).replace(/\.?$/, '.')
    return new WatershedError(`${this.owner} failed on ${this.server}: ${fact}`)
  }
}
