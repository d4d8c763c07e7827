import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const ROOT = fileURLToPath(new URL('..', import.meta.url))
/** Ignored by git. Everything that the scripts fetch goes here. */
export const TOOLS = join(ROOT, '.tools')

/**
 * Runs a command with its output shown, and throws if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {{ cwd?: string, env?: NodeJS.ProcessEnv }} [options]
 */
export function run(command, args, { cwd = ROOT, env = {} } = {}) {
  // On Windows npm is a batch file, which only a shell can start.
  const shell = process.platform === 'win32' && command === 'npm'
  execFileSync(command, args, { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 'inherit', 'inherit'], shell })
}

/**
 * @param {string} command
 * @param {string[]} args
 */
export const readOutput = (command, args) =>
  execFileSync(command, args, { cwd: ROOT, encoding: 'utf8', maxBuffer: 1 << 28 })

/** @param {string} command */
export const findOnPath = command =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map(directory => join(directory, command))
    .find(existsSync)

/**
 * A directory under `.tools`, filled by `install` unless an earlier run finished that.
 * @param {string} name
 * @param {(directory: string) => void} install
 */
export function installTool(name, install) {
  const directory = join(TOOLS, name)
  if (!existsSync(join(directory, '.complete'))) {
    console.log(`setting up ${name}`)
    rmSync(directory, { recursive: true, force: true })
    mkdirSync(directory, { recursive: true })
    install(directory)
    writeFileSync(join(directory, '.complete'), '')
  }
  return directory
}

/**
 * The files of an npm package, without its dependencies.
 * @param {string} spec
 */
export const installNpmPackage = spec =>
  installTool(spec.replace(/^@.*\//, '').replace('@', '-'), directory => {
    run('npm', ['pack', '--silent', spec], { cwd: directory })
    run('sh', ['-c', 'tar -xzf *.tgz --strip-components=1 && rm *.tgz'], { cwd: directory })
  })

/**
 * The files of PyPI packages, without their dependencies.
 * @param {string} name
 * @param {string[]} args
 */
export const installPipPackages = (name, args) =>
  installTool(name, directory => {
    run(
      'python3',
      ['-m', 'pip', 'install', '--quiet', '--no-deps', '--disable-pip-version-check', '--target', directory, ...args],
      { env: { PIP_ROOT_USER_ACTION: 'ignore' } },
    )
  })

/**
 * A conda-forge environment.
 * @param {string} name
 * @param {string[]} args
 */
export const installCondaPackages = (name, args) =>
  join(
    installTool(name, directory => {
      run('micromamba', [
        'create',
        '--yes',
        '--quiet',
        '--prefix',
        join(directory, 'env'),
        '--channel',
        'conda-forge',
        ...args,
      ])
    }),
    'env',
  )

/**
 * Installs the Debian packages whose commands are missing. Without root, it says what to install.
 * @param {Record<string, string>} packageByCommand
 */
export function installSystemPackages(packageByCommand) {
  const missing = [
    ...new Set(
      Object.entries(packageByCommand)
        .filter(([command]) => !findOnPath(command))
        .map(([, name]) => name),
    ),
  ]
  if (missing.length === 0) return
  if (process.getuid?.() !== 0)
    throw new Error(`install these packages first: sudo apt-get install ${missing.join(' ')}`)
  run('apt-get', ['update', '-qq'])
  run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...missing], {
    env: { DEBIAN_FRONTEND: 'noninteractive' },
  })
}
