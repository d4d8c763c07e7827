// The licence notices of the crates in the addons, and of the npm packages in lib/vendor.js.
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { TRIPLES } from './addons.js'
import { readOutput, ROOT } from './shell.js'

export const NOTICES = join(ROOT, 'THIRD_PARTY_NOTICES.md')
const BUNDLED_PACKAGES = ['agent-base', 'undici']

/** @typedef {{ name: string, version: string, license: string, authors: string[], manifest_path: string }} Crate */

export function renderNotices() {
  const targets = Object.values(TRIPLES).flatMap(triple => ['--target', triple])
  const tree = readOutput('cargo', [
    'tree',
    '--locked',
    '--edges',
    'normal,no-proc-macro',
    '--prefix',
    'none',
    ...targets,
  ])
  const linked = new Set(tree.split('\n').map(line => line.split(' ').slice(0, 2).join(' ')))
  /** @type {Crate[]} */
  const all = JSON.parse(readOutput('cargo', ['metadata', '--locked', '--format-version', '1'])).packages
  const crates = all.filter(({ name, version }) => name !== 'dsh-fakeip-guard' && linked.has(`${name} v${version}`))

  /** @type {Map<string, { text: string, names: string[] }>} */
  const texts = new Map()
  for (const crate of crates) {
    for (const text of readLicenceTexts(crate)) {
      const key = text.replace(/\s+/g, ' ')
      texts.set(key, { text, names: [...(texts.get(key)?.names ?? []), crate.name] })
    }
  }
  return [
    '# Third-party notices\n',
    'The addons in `prebuilds/` link the Rust standard library (MIT OR Apache-2.0, © The Rust Project Contributors) and the crates',
    "below. The Linux and Windows addons also link LLVM's libunwind (Apache-2.0 WITH LLVM-exception), and the Windows addons the",
    'mingw-w64 runtime (ZPL-2.1 and public domain, © the mingw-w64 project). Where a crate offers MIT among several licences, it',
    'is used under MIT. A crate that ships no licence file is listed with its authors.\n',
    '| Crate | Version | Licence |\n|---|---|---|',
    ...crates.map(crate => {
      const authors =
        readLicenceTexts(crate).length > 0
          ? ''
          : `, © ${crate.authors.map(author => author.replace(/ <.*/, '')).join(', ') || `the ${crate.name} authors`}`
      return `| ${crate.name} | ${crate.version} | ${crate.license}${authors} |`
    }),
    ...[...texts.values()].map(
      ({ text, names }) => `\n## ${[...new Set(names)].join(', ')}\n\n\`\`\`\`text\n${text}\n\`\`\`\``,
    ),
    ...BUNDLED_PACKAGES.map(renderPackageNotice),
    '',
  ].join('\n')
}

/** @param {string} name */
function renderPackageNotice(name) {
  const readFile = (/** @type {string} */ file) => readFileSync(join(ROOT, 'node_modules', name, file), 'utf8').trim()
  const { version } = JSON.parse(readFile('package.json'))
  return `\n## ${name} ${version}, bundled in lib/vendor.js\n\n\`\`\`\`text\n${readFile('LICENSE')}\n\`\`\`\``
}

/** @param {Crate} crate */
function readLicenceTexts(crate) {
  const directory = dirname(crate.manifest_path)
  const files = readdirSync(directory)
    .filter(name => /^(licen[cs]e|copying|copyright|notice)/i.test(name) && statSync(join(directory, name)).isFile())
    .sort()
  const mit = crate.license.includes(' AND ') ? [] : files.filter(name => /mit/i.test(name))
  return (mit.length > 0 ? mit : files).map(name =>
    readFileSync(join(directory, name), 'utf8').replaceAll('\r', '').trim(),
  )
}

export const writeNotices = () => writeFileSync(NOTICES, renderNotices())
