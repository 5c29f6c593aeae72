const SCHEME = /^\s*((?:[a-z][a-z\d+.-]+:)+\/\/)(.*)$/is
const HOST = /^(?:[\w.%-]*|\[[\da-f:.]+\])(?::\d{1,5})?$/i
const NAME = /^[\p{L}\p{N}_.%-]*$/u
// Parameters are shown by name, never hidden by name: drivers keep adding secret ones.
const SHOWN_PARAMETER =
  /^(?:schema|dbname|user|host|port|sslmode|replicaSet|authSource|directConnection|tls)=[\p{L}\p{N}_.%/-]*$/iu
const SECRET_OUTSIDE_URL = /(?:password|pwd)\s*=|:.*@/is

/**
 * A store's location, fit for messages and listings. What cannot be told from a password is shown as `...`, even in a
 * URL that no driver would take. The path of a folder is given back as it is.
 */
export function withoutSecrets(url: string): string {
  const [, scheme, rest] = SCHEME.exec(url) ?? []
  if (scheme === undefined || rest === undefined) return SECRET_OUTSIDE_URL.test(url) ? '...' : url

  const at = rest.lastIndexOf('@')
  const credentials = rest.slice(0, Math.max(at, 0))
  // That @ may be in the value of a parameter, and what follows it the end of a secret.
  if (/[/?&;#].*=/s.test(credentials)) return `${scheme}...`

  const [, hosts = '', path = '', query = ''] = /^([^/?]*)([^?]*)\??(.*)$/s.exec(rest.slice(at + 1)) ?? []
  if (!hosts.split(',').every((host) => HOST.test(host))) return `${scheme}...`

  const user = credentials.split(':')[0]!
  const parameters = query.split('&').filter((parameter) => SHOWN_PARAMETER.test(parameter))
  return [
    scheme,
    user !== '' && NAME.test(user) ? `${user}@` : '',
    hosts,
    NAME.test(path.slice(1)) ? path : '/...',
    parameters.length > 0 ? `?${parameters.join('&')}` : '',
  ].join('')
}
