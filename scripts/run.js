// The npm scripts. Each sets up what it needs.
import { readdirSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { ROOT, run, installSystemPackages } from './shell.js'
import {
  getActionlint,
  installDevDependencies,
  getForeignSystems,
  installTestbedTools,
  installTestTools,
} from './tools.js'

const [task = '', ...args] = process.argv.slice(2)
const hasTestbed = process.platform === 'linux'

/** @param {string[]} nodeArgs */
const runNode = (...nodeArgs) => run(process.execPath, nodeArgs)

/** @type {(concurrency: number, files: string[]) => void} */
const runNodeTests = (concurrency, files) =>
  runNode('--test', `--test-concurrency=${concurrency}`, '--test-reporter=spec', ...files)

/** @param {'--check' | '--write'} mode */
const runPrettier = mode => runNode('node_modules/prettier/bin/prettier.cjs', mode, '--log-level=warn', '**/*.{js,ts}')

/** @param {string} directory */
const listTests = directory =>
  readdirSync(join(ROOT, directory))
    .filter(name => name.endsWith('.test.js'))
    .map(name => `${directory}/${name}`)

/** @param {string} script */
const runInTestbed = script => () => {
  if (hasTestbed) installTestbedTools()
  runNode(script, ...args)
}

/** @type {Record<string, () => void>} */
const tasks = {
  demo: runInTestbed('test/demo.js'),
  bench: runInTestbed('bench/run.js'),
  load: runInTestbed('bench/load.js'),
  emulated() {
    installSystemPackages({ ip: 'iproute2', openssl: 'openssl', mmdebstrap: 'mmdebstrap', 'qemu-aarch64': 'qemu-user' })
    getForeignSystems()
    installTestbedTools()
    runNodeTests(1, args.length > 0 ? args : listTests('test/emulated'))
  },
  unit() {
    run('cargo', ['test', '--locked', '--quiet'])
    runNodeTests(availableParallelism(), listTests('test/unit'))
  },
  test() {
    if (hasTestbed) installTestTools()
    if (args.length === 0) tasks.unit?.()
    // The testbed mostly waits, so more files than cores run side by side, each in its own network.
    runNodeTests(2 * availableParallelism(), args.length > 0 ? args : listTests('test/integration'))
  },
  addon: () => runNode('scripts/build-addon.js'),
  addons: () => runNode('scripts/cross-build.js', ...args),
  'addons:check': () => runNode('scripts/check-addons.js'),
  generate: () => runNode('scripts/generate.js'),
  format() {
    run('cargo', ['fmt'])
    runPrettier('--write')
  },
  lint() {
    runNode('scripts/generate.js', '--check')
    run('cargo', ['fmt', '--check'])
    run('cargo', ['clippy', '--locked', '--quiet', '--all-targets', '--', '--deny', 'warnings'])
    runPrettier('--check')
    runNode('node_modules/oxlint/bin/oxlint', '--deny-warnings')
    runNode('node_modules/typescript/bin/tsc', '--project', '.')
    run(getActionlint(), [])
  },
}

try {
  if (!tasks[task]) throw new Error(`expected one of ${Object.keys(tasks).join(', ')}`)
  installDevDependencies()
  tasks[task]()
} catch (error) {
  console.error(/** @type {Error} */ (error).message)
  process.exitCode = 1
}
