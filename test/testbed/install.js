// DSH homes with the plugin installed as users install it: by git spec, without Rust.
import { execFileSync } from 'node:child_process'
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { getCurrentTarget } from '../../lib/addon.js'
import { findOnPath, readOutput, ROOT } from '../../scripts/shell.js'
import { getDshExecutable, getGuardlessProvider, getPnpm } from '../../scripts/tools.js'
import { runCommand } from './command.js'
import { TESTBED_DIRECTORY } from './enter.js'

/** DSH 0.2.1 has an address check of its own. With DSH_EXECUTABLE, the suite assumes a later version, which has none. */
export const HAS_OWN_CHECK = !process.env.DSH_EXECUTABLE

export const createTempDirectory = name => mkdtempSync(join(TESTBED_DIRECTORY, `${name}-`))

function getBinDirectory() {
  const bin = join(TESTBED_DIRECTORY, 'bin')
  if (!existsSync(bin)) {
    mkdirSync(bin)
    symlinkSync(process.execPath, join(bin, 'node'))
    for (const command of ['git', 'sh']) symlinkSync(findOnPath(command), join(bin, command))
    symlinkSync(getPnpm(), join(bin, 'pnpm'))
  }
  return bin
}

export const createDshEnv = home => ({
  PATH: getBinDirectory(),
  // DSH unpacks its own addons under HOME, and two that do so at once can crash.
  HOME: home,
  DSH_HOME: home,
  NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
  pnpm_config_update_notifier: 'false',
  // One store, so that a copy of a home can be installed into.
  pnpm_config_store_dir: join(TESTBED_DIRECTORY, 'store'),
})

/**
 * Commits the working tree or an earlier commit, and returns the git spec. `change` may edit the copy first. Other
 * platforms' addons are left out unless `whole` is set, because they would take most of the time.
 */
export function createGitSpec({ change = () => {}, commit, whole = false } = {}) {
  const repository = createTempDirectory('repository')
  if (commit) {
    readOutput('sh', ['-c', `git -c 'safe.directory=*' archive ${commit} | tar -x -C ${repository}`])
  } else {
    const listed = readOutput('git', [
      '-c',
      'safe.directory=*',
      'ls-files',
      '--cached',
      '--others',
      '--exclude-standard',
    ])
    const files = listed.split('\n').filter(name => name && existsSync(join(ROOT, name)))
    for (const file of files) cpSync(join(ROOT, file), join(repository, file))
  }
  const foreign = readdirSync(join(repository, 'prebuilds')).filter(name => !name.startsWith(getCurrentTarget()))
  if (!whole) for (const name of foreign) rmSync(join(repository, 'prebuilds', name))
  change(repository)
  const runGit = (...args) =>
    execFileSync(
      'git',
      ['-c', 'core.compression=0', '-c', 'user.name=testbed', '-c', 'user.email=testbed@testbed.invalid', ...args],
      { cwd: repository, stdio: 'pipe' },
    )
  runGit('init')
  runGit('add', '--all')
  runGit('commit', '--message', 'snapshot')
  return `git+file://${repository}`
}

export function runPluginCommand({ home, profile = 'sdk' }, ...args) {
  return execFileSync(getDshExecutable(), ['plugin', '--profile', profile, ...args], {
    cwd: home,
    env: createDshEnv(home),
    encoding: 'utf8',
    stdio: 'pipe',
  })
}

/** Runs our command as it is installed in a profile. */
export function createTerminal({ home, profileDirectory }) {
  const bin = join(profileDirectory, 'node_modules/.bin/dsh-fakeip-guard')
  return (args, env) =>
    runCommand(bin, args, { cwd: '/', env: { ...createDshEnv(home), PATH: process.env.PATH, ...env } })
}

let workingTree
const installed = new Map()

/** A new home, copied from one that `dsh plugin add` has filled. `spec: null` leaves the plugin out. */
export function createHome({ profile = 'sdk', spec = (workingTree ??= createGitSpec()), alongside = [] } = {}) {
  const key = JSON.stringify([profile, spec, alongside])
  if (!installed.has(key)) {
    installed.set(key, createTempDirectory('installed'))
    const specs = [spec, ...alongside].filter(Boolean)
    if (specs.length > 0) runPluginCommand({ home: installed.get(key), profile }, 'add', ...specs)
  }
  const home = createTempDirectory('home')
  execFileSync('cp', ['--archive', `${installed.get(key)}/.`, home])
  const profileDirectory = join(home, 'profiles', profile)
  return {
    home,
    profile,
    profileDirectory,
    patchFile: join(profileDirectory, 'cordis.patch.yml'),
    packageDirectory: join(profileDirectory, 'node_modules/dsh-fakeip-guard'),
  }
}

/** Copies a provider without an address check into the profile, and returns the patch that selects it. */
export function createGuardlessPatch({ profileDirectory }) {
  if (!HAS_OWN_CHECK) return []
  const directory = join(profileDirectory, 'node_modules/guardless-provider')
  cpSync(getGuardlessProvider(), directory, { recursive: true })
  const manifest = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'))
  writeFileSync(
    join(directory, 'package.json'),
    JSON.stringify({ ...manifest, name: 'guardless-provider', peerDependencies: undefined }),
  )
  return [
    { id: 'web-fetch-http', disabled: true },
    { insert: [{ id: 'guardless', name: join(directory, 'lib/index.js') }] },
  ]
}
