// The committed addons of other platforms, under qemu, musl's loader and wine.
import assert from 'node:assert/strict'
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { before, test } from 'node:test'
import { getForeignSystems } from '../../scripts/tools.js'
import { createTempDirectory } from '../testbed/install.js'
import { LAN, SITE } from '../testbed/testbed.js'
import { testbed, describeTestbed } from '../testbed/suite.js'
import { prepareWine, run, runOrThrow, WINE } from './wine.js'

const { x64, arm64, node } = getForeignSystems()
const LAUNCHERS = {
  'linux-arm64-gnu': ['qemu-aarch64', '-L', arm64],
  'linux-arm64-musl': ['qemu-aarch64', join(arm64, 'usr/lib/aarch64-linux-musl/libc.so')],
  'linux-x64-musl': [join(x64, 'usr/lib/x86_64-linux-musl/libc.so')],
  'win32-x64': WINE,
}

const SERVICES = 'SYSTEM\\CurrentControlSet\\Services'
const POLICIES = 'SOFTWARE\\Policies\\Microsoft\\Windows NT\\DNSClient'
const DHCPV6_LIST = Buffer.from('\x06dhcpv6\x05pages\x03com\0').toString('hex')
const REGISTRY = [
  [`${SERVICES}\\Tcpip\\Parameters`, 'SearchList', 'REG_SZ', 'other.com,split.com'],
  [`${SERVICES}\\Tcpip\\Parameters\\Interfaces\\{1}`, 'DhcpDomainSearchList', 'REG_SZ', 'other.com dhcp.pages.com'],
  [`${SERVICES}\\Tcpip6\\Parameters\\Interfaces\\{1}`, 'Dhcpv6DomainSearchList', 'REG_BINARY', DHCPV6_LIST],
  [`${SERVICES}\\Dnscache\\Parameters\\DnsPolicyConfig\\{1}`, 'Name', 'REG_MULTI_SZ', '.\\0.vpn.pages.com'],
  [`${POLICIES}\\DnsPolicyConfig\\{2}`, 'Name', 'REG_MULTI_SZ', '.policy.pages.com'],
]

describeTestbed('other platforms', () => {
  before(async () => {
    // qemu would read this one in place of the testbed's.
    rmSync(join(arm64, 'etc/resolv.conf'), { force: true })
    await prepareWine()
    for (const [key, name, type, data] of REGISTRY) {
      await runOrThrow([...WINE, 'reg', 'add', `HKLM\\${key}`, '/v', name, '/t', type, '/d', data, '/f'])
    }
  })

  for (const [target, launcher] of Object.entries(LAUNCHERS)) {
    const runNode = (...args) => run([...launcher, node[target], ...args])

    test(`${target} passes the unit tests`, async () => {
      const loaded = await runNode(
        '--input-type=module',
        '-e',
        'import { getCurrentTarget } from "./lib/addon.js"; console.log(getCurrentTarget())',
      )
      assert.equal(loaded.output.trim(), target)
      for (const name of ['addon', 'classify', 'loader']) {
        const { code, output } = await runNode(`test/unit/${name}.test.js`)
        assert.equal(code, 0, output)
        assert.match(output, /pass [1-9]/)
      }
    })

    test(`${target} verifies over DoH, and knows its own addresses and search domains`, async () => {
      testbed.publicZone.set('lan.inside.com', [LAN])
      testbed.proxy.assign('own.pages.com', ['198.18.0.1'])
      testbed.setResolvConf({ search: 'split.com dhcp.pages.com dhcpv6.pages.com vpn.pages.com policy.pages.com' })
      testbed.publicZone.set('wiki.split.com', [SITE])
      const config = join(createTempDirectory('config'), 'config.json')
      writeFileSync(config, JSON.stringify({ mode: 'hostname' }))
      for (const [name, expected] of Object.entries({
        'a.pages.com': /^Allowed .*the proxy gets the name[^]*DNS server https:/,
        'lan.inside.com': /^Refused .*the real address 192\.168\.1\.1/,
        'own.pages.com': /^Refused .*\(this machine\)/,
        'wiki.split.com': /^Allowed .*connects to the real address/,
        'wiki.vpn.pages.com': /^Allowed .*connects to the real address/,
        'wiki.policy.pages.com': /^Allowed .*connects to the real address/,
        'wiki.dhcp.pages.com': /^Allowed .*connects to the real address/,
        'wiki.dhcpv6.pages.com': /^Allowed .*connects to the real address/,
      }))
        assert.match(
          (await runNode('lib/cli/index.js', 'check', `https://${name}/`, '--config', config)).output,
          expected,
        )
    })

    // qemu has no TCP table to show, which the unit test must detect.
    const hasTable = !target.includes('arm64')
    test(`${target} ${hasTable ? 'passes' : 'fails'} the unit test of the TCP table`, async () => {
      const { code, output } = await runNode('test/unit/table.test.js')
      assert.deepEqual(
        [code, /the TCP table shows no connection/.test(output)],
        hasTable ? [0, false] : [1, true],
        output,
      )
    })
    if (!hasTable) continue

    test(`${target} sees a connection to an intranet split-horizon name in the TCP table`, async () => {
      testbed.addSplitHorizon('wiki.both.com')
      testbed.lanRtt = 100
      // Wine lists only its own programs' connections, so there the script makes the ones that the proxy makes.
      // It ends by itself: on Windows, Node aborts in a `process.exit()` that follows its own fetch.
      const script = `import { connect } from 'node:net'; import { createFetch } from './fetch.js'
        if (process.platform === 'win32') setInterval(() => connect(443, '${LAN}').unref(), 30).unref()
        for (const fetch of [createFetch({ mode: 'hostname' }), globalThis.fetch]) console.log(await (await fetch('https://wiki.both.com/')).text())`
      assert.match(
        (await runNode('--input-type=module', '-e', script)).output,
        /^public page of wiki\.both\.com\s+private data\s*$/,
      )
      assert.deepEqual([testbed.canaryHits.length, testbed.dials.includes(`${SITE}:443`)], [1, true])
    })
  }
})
