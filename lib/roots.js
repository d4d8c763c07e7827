// The root certificates that Node trusts. `tls.setDefaultCACertificates()` can change them at any time.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'

const getTls = () => process.getBuiltinModule('tls')

/** @type {{ roots: string[], context: import('node:tls').SecureContext } | undefined} */
let shared
/** @type {string[] | undefined} */
let lastRoots

/** Node would otherwise create one for each connection. */
export function getDefaultSecureContext() {
  const roots = getTls().getCACertificates()
  if (shared?.roots !== roots) shared = { roots, context: getTls().createSecureContext() }
  return shared.context
}

/** Returns the roots as PEM, unless they are the same as in the previous call. */
export function readChangedRoots() {
  const roots = getTls().getCACertificates()
  if (roots === lastRoots) return undefined
  const hasFlag = /--use[-_]openssl[-_]ca/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`)
  // Node does not list OpenSSL's store, which some builds use without the flag.
  const usesOpenSsl = hasFlag || roots.length === getTls().getCACertificates('extra').length
  const pem = [...roots, ...(usesOpenSsl ? readOpenSslStore() : [])].join('\n')
  lastRoots = roots
  return pem
}

function readOpenSslStore() {
  const { SSL_CERT_FILE = '/etc/ssl/cert.pem', SSL_CERT_DIR = '/etc/ssl/certs' } = process.env
  const directories = SSL_CERT_DIR.split(delimiter).filter(existsSync)
  const files = directories.flatMap(directory => readdirSync(directory).map(name => join(directory, name)))
  // In a directory, OpenSSL finds a certificate only under the hash of its subject.
  const hashedFiles = files.filter(file => /[\da-f]{8}\.\d+$/.test(file))
  return [SSL_CERT_FILE, ...hashedFiles].filter(existsSync).map(file => readFileSync(file, 'utf8'))
}
