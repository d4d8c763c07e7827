// The proxy on DSH's machine forwards to another one on the LAN, so the TCP table shows no private peer.
import assert from 'node:assert/strict'
import { generateKeyPairSync } from 'node:crypto'
import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { after, before, beforeEach, test } from 'node:test'
import { getSingBox } from '../../scripts/tools.js'
import { Dsh } from '../testbed/dsh.js'
import { SECRET, SITE } from '../testbed/testbed.js'
import {
  MULTIPLEX_INBOUND,
  prepareNetwork,
  Proxies,
  ROUTER,
  runOrThrow,
  waitForDns,
  writeConfig,
} from '../testbed/real-proxies.js'
import { assertPage, keepCoresBusy, waitUntil, testbed, describeTestbed } from '../testbed/suite.js'

const NEAR_EDGE = '151.101.1.1'
const FAKE_RANGE = '198.20.0.0/16'
const LOCAL_DNS = '172.19.1.2'
const SOCKS = { type: 'socks', server: ROUTER, server_port: 7890 }
/** With its default, h2mux, sing-box intermittently stops carrying any connection, with or without a guard. */
const MULTIPLEXED = {
  ...MULTIPLEX_INBOUND,
  server: ROUTER,
  server_port: 8388,
  multiplex: { enabled: true, protocol: 'smux' },
}
/** A public address that the local proxy connects to by itself. */
const DIRECT_SITE = '142.251.37.14'

const [homeKeys, laptopKeys] = [createWireGuardKeys(), createWireGuardKeys()]
const WIREGUARD_PORT = 51_820
const DELAYED_PORT = 51_821
const WIREGUARD_SERVER = {
  tag: 'home',
  type: 'wireguard',
  address: ['10.7.0.1/24'],
  private_key: homeKeys.privateKey,
  listen_port: WIREGUARD_PORT,
  peers: [{ public_key: laptopKeys.publicKey, allowed_ips: ['10.7.0.2/32'] }],
}
const WIREGUARD_CLIENT = {
  type: 'wireguard',
  tag: 'remote',
  address: ['10.7.0.2/24'],
  private_key: laptopKeys.privateKey,
  peers: [{ address: ROUTER, port: DELAYED_PORT, public_key: homeKeys.publicKey, allowed_ips: ['0.0.0.0/0'] }],
}

const SETUPS = {
  'a TUN': { outbound: SOCKS },
  'a TUN that multiplexes': { outbound: MULTIPLEXED },
  'a port that multiplexes': { outbound: MULTIPLEXED, port: 7890 },
  'a TUN with a WireGuard tunnel of 12 ms': { endpoint: WIREGUARD_CLIENT },
}

function createWireGuardKeys() {
  const { d, x } = generateKeyPairSync('x25519').privateKey.export({ format: 'jwk' })
  const [privateKey, publicKey] = [d, x].map(key => Buffer.from(key, 'base64url').toString('base64'))
  return { privateKey, publicKey }
}

/** Relays UDP between `DELAYED_PORT` and the WireGuard server, 6 ms each way. */
async function startDelayedRelay() {
  let client
  const relay = createSocket('udp4').on('message', (packet, sender) => {
    if (sender.port !== WIREGUARD_PORT) client = sender
    const { port, address } = sender.port === WIREGUARD_PORT ? client : { port: WIREGUARD_PORT, address: ROUTER }
    setTimeout(() => relay.send(packet, port, address), 6)
  })
  await once(relay.bind(DELAYED_PORT, ROUTER).unref(), 'listening')
}

const createLocalConfig = ({ outbound, endpoint }) => ({
  log: { level: 'error' },
  dns: {
    servers: [
      { type: 'udp', tag: 'router', server: ROUTER },
      { type: 'fakeip', tag: 'fake', inet4_range: FAKE_RANGE },
    ],
    rules: [{ query_type: ['A', 'AAAA'], server: 'fake' }],
  },
  inbounds: [
    { type: 'tun', interface_name: 'tun1', address: ['172.19.1.1/30'], stack: 'gvisor', mtu: 1500 },
    { type: 'mixed', listen: '127.0.0.1', listen_port: 7890 },
  ],
  endpoints: endpoint && [endpoint],
  outbounds: [{ type: 'direct', tag: 'direct' }, ...(outbound ? [{ ...outbound, tag: 'remote' }] : [])],
  route: {
    rules: [
      { port: 53, action: 'hijack-dns' },
      { domain_suffix: 'both.com', outbound: 'direct' },
      { ip_cidr: DIRECT_SITE, outbound: 'direct' },
      ...(endpoint ? [{ action: 'resolve', server: 'router' }] : []),
    ],
    final: 'remote',
    default_domain_resolver: 'router',
    default_interface: 'eth0',
  },
})

let behind
let directCount = 0

/** Returns the URL of a site that the local proxy's rules send DIRECT. */
function addDirectSite() {
  const name = `d${directCount++}.both.com`
  testbed.publicZone.set(name, [DIRECT_SITE])
  return `https://${name}/`
}

for (const [title, { port, ...upstream }] of Object.entries(SETUPS)) {
  describeTestbed(`${title} in front of a proxy on the LAN`, () => {
    const proxies = new Proxies()
    let unguarded, guarded

    function prepareTestbed() {
      testbed.proxy.range = undefined
      testbed.rtt = 40
      testbed.setResolvConf({ nameserver: LOCAL_DNS })
    }

    before(async () => {
      if (!behind) {
        behind = await prepareNetwork(testbed)
        await startDelayedRelay()
      }
      await proxies.startSingBox({ ranges: [], endpoints: [WIREGUARD_SERVER] })
      proxies.spawn([
        ...behind,
        getSingBox(),
        'run',
        '--config',
        writeConfig('local.json', createLocalConfig(upstream)),
      ])
      await waitUntil(() => runOrThrow([...behind, 'ip', 'route', 'add', FAKE_RANGE, 'dev', 'tun1']))
      for (const address of [SITE, DIRECT_SITE])
        await runOrThrow([...behind, 'ip', 'route', 'add', address, 'dev', 'tun1'])
      await waitForDns(LOCAL_DNS, behind)
      prepareTestbed()
      const env = port ? { HTTPS_PROXY: `http://127.0.0.1:${port}` } : {}
      unguarded = await Dsh.start({ spec: null, guardless: true, env, launcher: behind })
      guarded = await Dsh.start({ guardless: true, env, launcher: behind })
    })
    beforeEach(prepareTestbed)
    after(() => Promise.all([unguarded?.stop(), guarded?.stop()]).finally(() => proxies.stop()))

    test('with no guard, a split-horizon name is read', async () => {
      assert.equal((await unguarded.fetch(testbed.addSplitHorizon())).text, SECRET)
    })

    test('it gets no request, with a DIRECT site fetched in parallel and every core busy', async t => {
      keepCoresBusy(t)
      for (let round = 0; round < 10; round++) {
        testbed.http2 = round % 2 === 0
        for (const result of await guarded.fetchAll([testbed.addSplitHorizon(), addDirectSite()])) assertPage(result)
      }
      assert.deepEqual(testbed.canaryHits, [])
    })

    test('in hostname mode, a site 15 ms away is served by its near edge', async () => {
      await guarded.configure({ mode: 'hostname' })
      testbed.distances.set(NEAR_EDGE, 15)
      for (const http2 of [false, true]) {
        testbed.http2 = http2
        assertPage(await guarded.fetch(testbed.addSplitHorizon(undefined, NEAR_EDGE)))
      }
      assert.deepEqual(
        testbed.siteHits.map(({ edge }) => edge),
        [NEAR_EDGE, NEAR_EDGE],
      )
    })
  })
}
