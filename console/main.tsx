import 'uplot/dist/uPlot.min.css'
import './styles/base.css'
import './styles/shell.css'
import './styles/controls.css'
import './styles/pages.css'
import './styles/graph.css'
import './styles/records.css'
import { render } from 'preact'
import { useMemo } from 'preact/hooks'
import { Api } from './live/api.js'
import { useSession } from './session.js'
import { Shell } from './shell.js'
import { useTheme } from './theme.js'
import { SignIn } from './views/sign-in.js'

function Console() {
  const { token, refusal, signIn, signOut } = useSession()
  const theme = useTheme()
  const api = useMemo(() => (token === null ? null : new Api(token, signOut)), [token])
  if (!api) return <SignIn refusal={refusal} onToken={signIn} />
  return <Shell key={token} api={api} theme={theme} onSignOut={() => signOut()} />
}

render(<Console />, document.getElementById('console')!)
