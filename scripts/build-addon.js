// Builds the addon for this machine, with its own Rust.
import { join } from 'node:path'
import { getCurrentTarget } from '../lib/addon.js'
import { installAddon, getLibraryName, computeSourceHash } from './addons.js'
import { ROOT, run } from './shell.js'

const [target, hash] = [getCurrentTarget(), computeSourceHash()]
const directory = join(ROOT, 'target')
// musl links statically by default, which rules out a shared library.
const rustflags = target.endsWith('musl') ? { RUSTFLAGS: '-C target-feature=-crt-static' } : {}
run('cargo', ['build', '--locked', '--release', '--target-dir', directory], {
  env: { FAKEIP_GUARD_SOURCE_HASH: hash, ...rustflags },
})
installAddon(join(directory, 'release', getLibraryName(target)), target, hash)
