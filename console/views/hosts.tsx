import type { HostStatus } from '../../src/client/types.js'
import { digits, duration } from '../format.js'
import { useSystem } from '../live/system.js'
import { Command } from '../parts/command.js'
import { Facts, Stat } from '../parts/figures.js'
import { Icon } from '../parts/icon.js'
import { NameLink } from '../parts/name-link.js'
import { Empty } from '../parts/notice.js'

function Host({ host }: { host: HostStatus }) {
  const { modules, now } = useSystem().snapshot
  const placed = modules
    .map(({ name, hosts }) => ({ name, count: hosts.filter((each) => each === host.name).length }))
    .filter(({ count }) => count > 0)
  return (
    <section class="card host" aria-label={host.name}>
      <header>
        <Icon name="host" />
        <h2>{host.name}</h2>
        {host.manager && <span class="badge info">manager</span>}
      </header>
      <div class="stats">
        <Stat label="Instances" value={digits(host.instances)} />
        <Stat label="Capacity" value={digits(host.capacity)} />
        <Stat label="Up for" value={duration(Math.max(0, now.getTime() - host.startedAt.getTime()))} />
      </div>
      <Facts
        facts={{
          Address: host.url,
          Machine: host.machine,
          Process: host.pid,
          Resources: host.resources.join(', '),
          Runs: placed.length > 0 && (
            <span class="name-links">
              {placed.map(({ name, count }) => (
                <span key={name}>
                  <NameLink section="modules" name={name} />
                  {count > 1 && <span class="muted"> ×{count}</span>}
                </span>
              ))}
            </span>
          ),
        }}
      />
    </section>
  )
}

export function Hosts() {
  const { hosts, token } = useSystem().snapshot
  if (!token.admin && !token.read.includes('*'))
    return <Empty icon="host" title="Hosts are shown only to a token that may read every stream" />
  if (hosts.length === 0) {
    return (
      <Empty icon="host" title="No host is running">
        <p>Records can be written and read, but modules wait until there is one.</p>
        <Command args="start" />
      </Empty>
    )
  }
  return (
    <div class="page">
      <header class="heading">
        <h1>Hosts</h1>
        <span class="muted">{digits(hosts.length)}</span>
      </header>
      <div class="hosts">
        {hosts.map((host) => (
          <Host key={host.name} host={host} />
        ))}
      </div>
    </div>
  )
}
