import assert from 'node:assert/strict'
import { test } from 'node:test'
import { classify, Guard } from 'dsh-fakeip-guard/native'
import ipaddr from 'ipaddr.js'

const NO_RANGES = { ipv4Ranges: [], ipv6Ranges: [] }

test('addresses are public, fake or blocked', () => {
  const expected = {
    public: [
      '8.8.8.8',
      '198.17.255.255',
      '198.20.0.0',
      '172.32.0.1',
      '100.128.0.1',
      '2606:4700::1111',
      '[2001:200::1]',
      '::ffff:8.8.8.8',
      '64:ff9b::808:808',
    ],
    fake: [
      '198.18.0.0',
      '198.19.255.255',
      '28.0.0.250',
      '11.1.1.1',
      '6.6.0.9',
      '255.255.255.254',
      '2001:2::1',
      'FDFE:DCBA:9876::ed',
      'fc00::5',
      '::ffff:0:c612:d',
    ],
    blocked: [
      '127.0.0.1',
      '0.0.0.0',
      '255.255.255.255',
      '100.101.102.103',
      '169.254.169.254',
      '::1',
      'fe80::1%eth0',
      'fd12::1',
      '2001::1',
      '64:ff9b::a00:1',
      '64:ff9b::1c00:9',
      '168.63.129.16',
      '4000::1',
      '::ffff:10.0.0.1',
    ],
  }
  for (const [kind, addresses] of Object.entries(expected))
    for (const address of addresses) assert.equal(classify(address), kind, address)
})

test('text that is no address throws', () => {
  for (const text of [
    '',
    'example.com',
    '1.2.3',
    '1.2.3.4/8',
    '010.0.0.1',
    '8.8.8.8\0',
    '[8.8.8.8]',
    ':::::',
    '[::1',
    `::1%${'x'.repeat(500)}`,
  ]) {
    assert.throws(() => classify(text), /is not an IP address/, text)
  }
})

test('the config decides what is fake, also after the caller changes it', () => {
  const config = { allowCidrs: ['10.96.0.0/16'] }
  assert.deepEqual(
    [classify('10.96.0.1', config), classify('28.0.0.1', NO_RANGES), classify('198.18.0.1', NO_RANGES)],
    ['fake', 'public', 'blocked'],
  )
  config.allowCidrs[0] = '10.97.0.0/16'
  assert.deepEqual([classify('10.96.0.1', config), classify('10.97.0.1', new Guard(config))], ['blocked', 'fake'])
  assert.throws(() => classify('8.8.8.8', { mode: 'atuo' }), /mode: "atuo" is not auto/)
})

test('whatever we call public, ipaddr.js 2.5 does too', () => {
  let seed = 20_270_102
  const getRandom = limit => {
    seed = (seed * 48_271) % 2_147_483_647
    return seed % limit
  }
  // Half of the samples lie in or just beside one of ipaddr.js's own special ranges.
  const special = [ipaddr.IPv4, ipaddr.IPv6].flatMap(family =>
    Object.values(family.prototype.SpecialRanges).flatMap(ranges => (Array.isArray(ranges[0]) ? ranges : [ranges])),
  )
  let publics = 0
  for (let round = 0; round < 200_000; round++) {
    const [network, length] = special[getRandom(special.length)]
    const prefixLength = round % 2 ? length - getRandom(3) : getRandom(4)
    const bytes = network.toByteArray().map((byte, index) => {
      const mask = (0xff00 >> Math.max(0, Math.min(8, prefixLength - 8 * index))) & 255
      return (byte & mask) | (getRandom(256) & ~mask)
    })
    const address = ipaddr.fromByteArray(bytes).toString()
    if (classify(address, round % 4 < 2 ? undefined : NO_RANGES) !== 'public') continue
    publics++
    // `::ffff:0:a.b.c.d` and NAT64 lead to the address inside, so DSH's check would receive that address.
    const dialled = ['rfc6145', 'rfc6052'].includes(ipaddr.parse(address).range())
      ? ipaddr.fromByteArray(bytes.slice(12))
      : ipaddr.process(address)
    assert.equal(dialled.range(), 'unicast', address)
  }
  assert.ok(publics > 30_000)
})
