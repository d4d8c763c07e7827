// Importing this module restarts the program inside namespaces of its own, where no packet can leave the machine.
import { spawnSync } from 'node:child_process'
import { mkdtempSync, readlinkSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createCertificates } from './certificates.js'

// With a PID namespace, whatever the testbed started ends with it.
const UNSHARE = ['--map-root-user', '--net', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc']

/** Scratch space, removed when the testbed ends. */
export const TESTBED_DIRECTORY = process.env.TESTBED_DIRECTORY

/** Why there is no testbed, or false inside one. */
export const unavailable = TESTBED_DIRECTORY ? false : enter()

if (TESTBED_DIRECTORY && readlinkSync('/proc/self/ns/net') === process.env.TESTBED_OUTER_NETWORK)
  throw new Error('the testbed is not in its own network namespace')

function enter() {
  const trial = process.platform === 'linux' && spawnSync('unshare', [...UNSHARE, 'true'], { encoding: 'utf8' })
  if (!trial) return `the testbed needs Linux network namespaces, which ${process.platform} lacks`
  if (trial.status !== 0) return `the testbed needs user and network namespaces: ${trial.error ?? trial.stderr.trim()}`

  const directory = mkdtempSync(join(tmpdir(), 'fakeip-testbed-'))
  createCertificates(directory)
  const inherited = Object.entries(process.env).filter(([name]) => !/_proxy$/i.test(name))
  const { status } = spawnSync(
    'unshare',
    [...UNSHARE, process.execPath, ...process.execArgv, ...process.argv.slice(1)],
    {
      stdio: 'inherit',
      env: {
        ...Object.fromEntries(inherited),
        TESTBED_DIRECTORY: directory,
        TESTBED_OUTER_NETWORK: readlinkSync('/proc/self/ns/net'),
        NODE_EXTRA_CA_CERTS: join(directory, 'ca.pem'),
      },
    },
  )
  rmSync(directory, { recursive: true, force: true })
  process.exit(status ?? 1)
}
