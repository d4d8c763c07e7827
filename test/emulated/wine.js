// Windows programs under Debian 13's wine, inside the testbed.
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { copyFileSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../scripts/shell.js'
import { getForeignSystems } from '../../scripts/tools.js'
import { TESTBED_DIRECTORY } from '../testbed/enter.js'
import { createTempDirectory } from '../testbed/install.js'
import { runIp } from '../testbed/testbed.js'

const { x64 } = getForeignSystems()

export const WINE = ['chroot', x64, '/bin/sh', '-c', `cd "${ROOT}" && exec /usr/lib/wine/wine64 "$@"`, 'wine']

/** Output goes through a file, because Node under wine can't use a Linux pipe. */
export function start([program, ...args], variables) {
  const log = join(createTempDirectory('log'), 'output')
  const { NODE_TEST_CONTEXT: _, ...inherited } = process.env
  const forWine = {
    WINEPREFIX: join(TESTBED_DIRECTORY, 'wine'),
    WINEDEBUG: '-all',
    XDG_RUNTIME_DIR: TESTBED_DIRECTORY,
    LC_ALL: 'C.UTF-8',
  }
  const file = openSync(log, 'w+')
  const env = { ...inherited, ...forWine, ...variables }
  const child = spawn(program, args, { cwd: ROOT, stdio: [file, file, file], env })
  return Object.assign(child, { output: () => readFileSync(log, 'utf8') })
}

export async function run(command, variables) {
  const child = start(command, variables)
  const [code] = await once(child, 'exit')
  return { code, output: child.output() }
}

export async function runOrThrow(command, variables) {
  const { code, output } = await run(command, variables)
  assert.equal(code, 0, output)
}

export async function prepareWine() {
  runIp('tuntap add dev tun0 mode tun')
  runIp('address add 198.18.0.1/32 dev tun0')
  runIp('link set tun0 up')
  // Wine lists no interfaces while a default route has no gateway, and Linux shows one for each IPv6 table without.
  for (const half of ['0.0.0.0/1', '128.0.0.0/1', '::/1', '8000::/1'])
    runIp(`route add local ${half} dev lo table local`)
  for (const family of ['-4', '-6']) runIp(`${family} route del local default dev lo table main`)
  for (const table of ['local', 'main']) runIp(`-6 route add default via fe80::1 dev tun0 table ${table}`)
  for (const directory of ['/proc', '/dev', '/tmp', ROOT]) {
    mkdirSync(join(x64, directory), { recursive: true })
    execFileSync('mount', ['--rbind', directory, join(x64, directory)])
  }
  for (const name of ['resolv.conf', 'hosts', 'nsswitch.conf', 'passwd'])
    copyFileSync(`/etc/${name}`, join(x64, 'etc', name))
  // The packages are only unpacked, so zlib has yet to be put among wine's own libraries and marked as one.
  const zlib = readFileSync(join(x64, 'usr/x86_64-w64-mingw32/lib/zlib1.dll'))
  zlib.write('Wine builtin DLL'.padEnd(32, '\0'), 64)
  writeFileSync(join(x64, 'usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll'), zlib)
  await runOrThrow([...WINE, 'winecfg', '-v', 'win10'])
}
