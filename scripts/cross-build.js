// Builds the addons for all eight targets, or for those named, on x64 Linux. Needs rustup and pip.
import { copyFileSync, readdirSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'
import { installAddon, getLibraryName, computeSourceHash, TRIPLES } from './addons.js'
import { writeNotices } from './notices.js'
import { readOutput, installPipPackages, ROOT, run, installTool } from './shell.js'

/** Without the code that prints backtraces, which a stripped file has no names for. */
const STD = ['-Zbuild-std=std,panic_unwind', '-Zbuild-std-features=panic-unwind']

// The standard library is built from source for each target, so no target has to be installed.
run('rustup', ['component', 'add', 'rust-src'])
const rust = readOutput('rustc', ['--print', 'sysroot']).trim()
const zig = installPipPackages('zig-0.17.1', ['ziglang==0.17.1', 'cargo-zigbuild==0.25.1'])

// N-API is looked up at run time, and macOS has all of libc in libSystem, so these stubs
// are all that the linkers need.
const stubs = installTool('link-stubs-0.17.1', directory => {
  for (const name of ['System', 'c', 'm', 'iconv'])
    copyFileSync(join(zig, 'ziglang/lib/libc/darwin/libSystem.tbd'), join(directory, `lib${name}.tbd`))
  writeFileSync(join(directory, 'libnode.dll'), '')
  writeFileSync(join(directory, 'libnode.a'), '!<arch>\n')
  writeFileSync(join(directory, 'exports.def'), 'EXPORTS\nnapi_register_module_v1\n')
})

/**
 * @param {string} target
 * @returns {{ suffix?: string, flags?: string[], linkArgs?: string[] }}
 */
function getBuildOptions(target) {
  if (target.startsWith('darwin')) {
    const linkArgs = ['-install_name', '@rpath/dsh-fakeip-guard.node', '-dead_strip_dylibs', '-S']
    return { flags: ['-Clinker=rust-lld', '-Clinker-flavor=ld64.lld', `-L${stubs}`], linkArgs }
  }
  if (target.startsWith('win32')) return { linkArgs: [join(stubs, 'exports.def')] }
  return target.endsWith('musl') ? { flags: ['-Ctarget-feature=-crt-static'] } : { suffix: '.2.17' }
}

const selected = process.argv.slice(2)
const unknown = selected.find(target => !(target in TRIPLES))
if (unknown) throw new Error(`${unknown} is not one of ${Object.keys(TRIPLES).join(', ')}`)

const hash = computeSourceHash()
const directory = join(ROOT, 'target', 'cross')
// No path of the build machine goes into the files, so that the same Rust builds the same bytes. A later prefix wins.
run('cargo', ['fetch', '--locked'])
const registries = join(process.env.CARGO_HOME ?? join(homedir(), '.cargo'), 'registry/src')
const remaps = [
  [ROOT, '/src/'],
  ...readdirSync(registries).map(name => [join(registries, name), '/crates']),
  [rust, '/rust'],
]
for (const [target, triple] of Object.entries(TRIPLES).filter(
  ([name]) => selected.length === 0 || selected.includes(name),
)) {
  const { suffix = '', flags = [], linkArgs = [] } = getBuildOptions(target)
  const build = ['rustc', '--locked', '--release', ...STD, '--target', triple + suffix, '--target-dir', directory]
  run(join(zig, 'bin/cargo-zigbuild'), [...build, '--', ...linkArgs.map(argument => `-Clink-arg=${argument}`)], {
    env: {
      PATH: [join(zig, 'ziglang'), process.env.PATH].join(delimiter),
      CARGO_ENCODED_RUSTFLAGS: [...remaps.map(([from, to]) => `--remap-path-prefix=${from}=${to}`), ...flags].join(
        '\x1f',
      ),
      RUSTC_BOOTSTRAP: '1',
      SOURCE_DATE_EPOCH: '0',
      MACOSX_DEPLOYMENT_TARGET: '11.0',
      LIBNODE_PATH: stubs,
      FAKEIP_GUARD_SOURCE_HASH: hash,
    },
  })
  installAddon(join(directory, triple, 'release', getLibraryName(target)), target, hash)
}
writeNotices()
