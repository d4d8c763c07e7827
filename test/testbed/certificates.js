import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'

const NAMES = {
  site: 'DNS:*.pages.com,DNS:*.split.com,DNS:*.both.com,DNS:*.tail1.ts.net,IP:93.184.216.34',
  // The worst case: private services hold valid certificates, though not for the public sites' names.
  canary: 'DNS:*.inside.com,DNS:*.split.com,DNS:*.both.com,DNS:router.lan,DNS:localhost,IP:127.0.0.1',
  resolver: 'DNS:cloudflare-dns.com,DNS:dns.google,DNS:dns.alidns.com,DNS:doh.pub,IP:1.1.1.1',
}

export function createCertificates(directory) {
  const createCertificate = (name, ...args) =>
    execFileSync(
      'openssl',
      [
        'req',
        '-x509',
        '-newkey',
        'ec',
        '-pkeyopt',
        'ec_paramgen_curve:P-256',
        '-nodes',
        '-days',
        '2',
        '-subj',
        `/CN=testbed ${name}`,
        '-keyout',
        `${name}.key`,
        '-out',
        `${name}.pem`,
        ...args,
      ],
      { cwd: directory, stdio: 'pipe' },
    )
  createCertificate('ca')
  for (const [name, names] of Object.entries(NAMES)) {
    createCertificate(
      name,
      '-CA',
      'ca.pem',
      '-CAkey',
      'ca.key',
      '-addext',
      `subjectAltName=${names}`,
      '-addext',
      'basicConstraints=critical,CA:FALSE',
    )
  }
}

export const readCredentials = (directory, name) => ({
  key: readFileSync(join(directory, `${name}.key`)),
  cert: readFileSync(join(directory, `${name}.pem`)),
})
