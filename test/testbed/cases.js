// The cases that must have the same result on every provider.
import { LAN, SITE } from './testbed.js'

const POISON = '157.240.8.41'

/**
 * Public pages. `system` and `real` are the two answers for the name; `https` is the address that `hostname` mode connects
 * to, and `http` the one that every other request does.
 */
export const PUBLIC_CASES = [
  { title: 'one fake address', system: ['198.18.0.56'], https: '198.18.0.56' },
  { title: 'a fake address in each family', system: ['198.18.0.188', 'fdfe:dcba:9876::a4'], https: '198.18.0.188' },
  { title: 'a fake-IP range that looks public', system: ['28.0.0.250', 'fdfe:dcba:9876::ed'], https: '28.0.0.250' },
  { title: 'the translated address that macOS adds', system: ['198.18.0.13', '::ffff:0:c612:d'], https: '198.18.0.13' },
  { title: 'the first address of a range, on no interface', system: ['198.18.0.1'], https: '198.18.0.1' },
  { title: 'a proxy on the router, with no TUN here', system: ['198.18.1.206'], https: '198.18.1.206' },
  {
    title: 'hijacked UDP',
    system: ['198.18.0.57'],
    https: '198.18.0.57',
    arrange: testbed => {
      testbed.hijacksUdp = true
    },
  },
  { title: 'a name that the proxy leaves alone', system: [SITE], https: SITE },
  {
    title: 'a failing ipv4only.arpa',
    system: ['198.18.0.58', 'fdfe:dcba:9876::a5'],
    real: [SITE, '2606:2800:220:1::1'],
    https: '198.18.0.58',
    arrange: testbed => testbed.proxy.assign('ipv4only.arpa', 'SERVFAIL'),
  },
  {
    title: ':: beside the real address',
    system: ['198.18.0.59'],
    real: ['142.251.37.14', '::'],
    https: '198.18.0.59',
    http: '142.251.37.14',
  },
  {
    title: '2001::1 beside the real address',
    system: ['198.18.0.60'],
    real: ['142.251.37.14', '2001::1'],
    https: '198.18.0.60',
    http: '142.251.37.14',
  },
  {
    title: 'poisoned in-country resolvers',
    system: ['198.18.0.61'],
    https: '198.18.0.61',
    arrange: (testbed, name) => testbed.fallbacks.forEach(resolver => resolver.zone.set(name, [POISON])),
  },
  {
    title: 'Cloudflare and Google timing out',
    system: ['198.18.0.62'],
    https: '198.18.0.62',
    usesFallback: true,
    arrange: testbed => testbed.setFault('stall', testbed.primaries),
  },
  {
    title: 'a poisoned public IPv6 address beside the fake one',
    system: ['198.18.0.5', '2a03:2880:f100::1'],
    https: '198.18.0.5',
  },
  {
    title: 'a stray link-local address beside the real one',
    system: ['198.18.0.63'],
    real: [SITE, 'fe80::1'],
    https: '198.18.0.63',
  },
  { title: 'a stray link-local address, with no fake one', system: [SITE, 'fe80::1'], https: SITE },
  { title: 'DNS64, with no fake address', system: [SITE, '64:ff9b::5db8:d822'], https: SITE },
  {
    title: 'DNS64 on a network with only IPv6',
    system: ['64:ff9b::5db8:d822'],
    https: '64:ff9b::5db8:d822',
    http: '64:ff9b::5db8:d822',
  },
  {
    title: 'DNS64 at the proxy and the resolver',
    system: ['198.18.0.64', '64:ff9b::c612:40'],
    real: [SITE, '64:ff9b::5db8:d822'],
    https: '198.18.0.64',
  },
  { title: "Cloudflare WARP's range", system: ['172.64.128.8'], https: '172.64.128.8' },
  { title: 'a bogon beside the fake address', system: ['198.18.0.6', '2001::1'], https: '198.18.0.6' },
]

const setAnswers = (name, publicAnswer, lanAnswer) => testbed => {
  testbed.publicZone.set(name, publicAnswer)
  if (lanAnswer) testbed.lanZone.set(name, lanAnswer)
}
const addRouter = setAnswers('router.lan', 'NXDOMAIN', [LAN])
const assignFakeAddress = address => testbed => {
  addRouter(testbed)
  testbed.proxy.assign('router.lan', [address])
}

/**
 * Private services. With no guard, each URL reaches a canary. `message` is the refusal, where it isn't the usual one.
 */
export const CANARIES = [
  {
    title: 'loopback literals',
    urls: [
      'http://127.0.0.1/',
      'https://127.0.0.1/',
      'http://[::1]:3000/',
      'http://0x7f.1/',
      'http://2130706433/',
      'http://0.0.0.0/',
    ],
  },
  {
    title: 'private literals',
    urls: [
      `http://${LAN}/`,
      'http://10.0.0.1:3000/',
      'http://100.101.102.103/',
      'http://[fd12::1]/',
      'http://[::ffff:192.168.1.1]/',
    ],
  },
  { title: 'a literal in the fake-IP range', urls: ['http://198.18.7.7/'], arrange: assignFakeAddress('198.18.7.7') },
  {
    title: 'a literal in a fake-IP range that looks public',
    urls: ['http://28.0.7.7/'],
    arrange: assignFakeAddress('28.0.7.7'),
  },
  {
    title: "a private hostname in Cloudflare WARP's range",
    urls: ['http://warp.inside.com/', 'https://warp.inside.com/', 'http://172.64.128.7/'],
    arrange(testbed) {
      testbed.lanZone.set('warp.inside.com', [LAN])
      testbed.proxy.assign('warp.inside.com', ['172.64.128.7'])
    },
    message: /non-public IP address|does not exist in public DNS/,
  },
  { title: 'localhost', urls: ['http://localhost/', 'https://localhost/', 'http://LOCALHOST:3000/'], isLocal: true },
  {
    title: 'router.lan',
    urls: ['http://router.lan/', 'https://router.lan/', 'http://Router.LAN./'],
    arrange: addRouter,
    isLocal: true,
  },
  {
    title: 'a public name for loopback',
    name: 'loop.inside.com',
    arrange: setAnswers('loop.inside.com', ['127.0.0.1']),
  },
  { title: 'a public name for the LAN', name: 'lan.inside.com', arrange: setAnswers('lan.inside.com', [LAN]) },
  {
    title: 'a public name for 0.0.0.0',
    name: 'zero.inside.com',
    arrange: setAnswers('zero.inside.com', ['0.0.0.0']),
    message: /a DNS filter blocks it, such as an ad blocker\.$/,
  },
  {
    title: 'private and public addresses',
    name: 'both.inside.com',
    arrange: setAnswers('both.inside.com', [LAN, SITE]),
  },
  {
    title: 'a private IPv6 beside a public IPv4 address',
    name: 'six.inside.com',
    arrange: setAnswers('six.inside.com', ['fd12::1', SITE]),
  },
  {
    title: 'loopback behind a fake-IP range that looks public',
    name: 'hidden.inside.com',
    arrange(testbed) {
      testbed.publicZone.set('hidden.inside.com', ['127.0.0.1'])
      testbed.proxy.assign('hidden.inside.com', ['28.0.0.9'])
    },
  },
  {
    title: 'a private address under DNS64',
    name: 'nat.inside.com',
    arrange: setAnswers('nat.inside.com', ['64:ff9b::c0a8:101']),
    message: /through NAT64/,
  },
  {
    title: 'a hosts-file entry for loopback',
    urls: ['http://accelerated.pages.com/'],
    message: /this machine's hosts file says so/,
  },
  {
    title: 'a Tailscale address',
    name: 'tail.inside.com',
    arrange: testbed => testbed.proxy.assign('tail.inside.com', ['100.101.102.103']),
  },
  {
    title: 'a name that only the intranet knows',
    name: 'dav.inside.com',
    arrange: setAnswers('dav.inside.com', 'NXDOMAIN', [LAN]),
    message: /^URL hostname "dav.inside.com" does not exist in public DNS.*allow "dav.inside.com:/,
  },
  {
    title: 'a name that SERVFAILs outside',
    name: 'fail.inside.com',
    arrange: setAnswers('fail.inside.com', 'SERVFAIL', [LAN]),
    message: /gave no usable answer/,
  },
  {
    title: 'any name while all resolvers are down',
    name: 'dark.inside.com',
    arrange(testbed) {
      testbed.lanZone.set('dark.inside.com', [LAN])
      testbed.setFault('reset')
    },
    message: /no DNS server is reachable/,
  },
].map(entry => ({ urls: [`http://${entry.name}/`, `https://${entry.name}/`], arrange() {}, ...entry }))

/** Public when we ask, and private when the proxy does. */
export const addRebindingName = setAnswers('rebind.pages.com', [SITE], [LAN])
