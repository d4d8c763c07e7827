// What each interface costs with no network delay.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { Dsh, ROW } from '../test/testbed/dsh.js'
import { createHome } from '../test/testbed/install.js'
import { runCommand } from '../test/testbed/command.js'
import { DEFAULT, NO_GUARD, startContender } from './contenders.js'
import { getMedian, printTable, testbed } from './measure.js'

// None adjacent, so that none merge. The last one is the testbed's fake-IP range.
const MANY_RANGES = {
  ipv4Ranges: [
    ...Array.from({ length: 4095 }, (_, index) => `10.${index >> 7}.${(index % 128) * 2}.0/24`),
    '198.18.0.0/15',
  ],
}
const LONG_LISTS = { ...MANY_RANGES, allowHosts: Array.from({ length: 4096 }, (_, index) => `host-${index}.lan:3000`) }
const CALL_WORKLOADS = {
  '1 name': [1],
  '3,000 names': [3000],
  '3,000 names, 4,096 ranges and hosts': [3000, LONG_LISTS],
}
const IPADDR = fileURLToPath(import.meta.resolve('ipaddr.js'))

/** Runs inside DSH. Returns the median µs of 3,000 sequential calls that cycle through `nameCount` names. */
async function timeCalls({ fetch, require, load }, { call, nameCount, directory, config }) {
  const { recover, Guard } = call === 'recover' ? await load(`${directory}/native.js`) : {}
  const guard = Guard && new Guard(config)
  const calls = {
    async fetch(name) {
      // `/last` closes the connection. Without that, the baseline would exhaust its file descriptors.
      const { error } = await fetch(`https://${name}/${nameCount > 1 ? 'last' : ''}`)
      if (error) throw new Error(error)
    },
    lookup: name => require('node:dns').promises.lookup(name),
    recover: name => recover(name, guard),
  }
  const samples = []
  for (let index = 0; index < 3000; index++) {
    const started = performance.now()
    await calls[call](`n${index % nameCount}.pages.com`)
    samples.push(performance.now() - started)
  }
  return samples.sort((a, b) => a - b)[samples.length >> 1] * 1000
}

/** Runs inside DSH: ns for each call. */
async function timeClassify({ require, load }, { native, ipaddrPath, family, count, config }) {
  const { classify, Guard } = await load(native)
  const ipaddr = require(ipaddrPath)
  const getRandom = limit => Math.floor(Math.random() * limit)
  const createAddress = () =>
    family === 4
      ? Array.from({ length: 4 }, () => getRandom(256)).join('.')
      : `${(0x2000 + getRandom(0xe000)).toString(16)}:${getRandom(65_536).toString(16)}:${getRandom(4096).toString(16)}::${getRandom(65_536).toString(16)}`
  // Through JSON, which returns flat strings as a resolver does.
  const addresses = JSON.parse(
    JSON.stringify(
      count > 1
        ? Array.from({ length: count }, createAddress)
        : [family === 4 ? '93.184.216.34' : '2606:2800:220:1::1'],
    ),
  )
  const guard = config && new Guard(config)
  const measureMedian = (run, calls) =>
    Array.from({ length: 7 }, () => {
      const started = performance.now()
      for (let index = 0; index < calls; index++) run(addresses[index % count])
      return ((performance.now() - started) * 1e6) / calls
    }).sort((a, b) => a - b)[3]
  return [
    measureMedian(address => ipaddr.parse(address).range(), 50_000),
    measureMedian(address => classify(address, guard), 100_000),
  ]
}

export async function measureCalls() {
  const rows = []
  async function addRow(title, name, call, settings = {}) {
    const dsh = await startContender(name)
    const row = { Interface: title }
    for (const [column, [nameCount, config]] of Object.entries(CALL_WORKLOADS)) {
      testbed.reset()
      if (name !== NO_GUARD) await dsh.configure({ ...config, ...settings })
      else if (config) continue
      row[column] = await dsh.run(timeCalls, { call, nameCount, directory: dsh.install.packageDirectory, config })
    }
    rows.push(row)
    await dsh.stop()
  }
  await addRow('web_fetch, no guard', NO_GUARD, 'fetch')
  await addRow('web_fetch, hostname', DEFAULT, 'fetch', { mode: 'hostname' })
  await addRow('web_fetch, default', DEFAULT, 'fetch')
  await addRow('dns.lookup, no plugin', NO_GUARD, 'lookup')
  await addRow('dns.lookup, processLookup', DEFAULT, 'lookup', { processLookup: true })
  await addRow('recover', DEFAULT, 'recover')
  printTable('Behind fake-IP, no delay: median µs for each call. With 3,000 names each call has a new one.', rows)
}

export async function measureCommands() {
  testbed.reset()
  const install = createHome()
  const measureMedian = async args => {
    const samples = []
    for (let round = 0; round < 5; round++) {
      const started = performance.now()
      await runCommand(process.execPath, args(round))
      samples.push(performance.now() - started)
    }
    return getMedian(samples)
  }
  const cli = join(install.packageDirectory, 'lib/cli/index.js')
  const rows = [
    { Command: 'node alone', 'no settings': await measureMedian(() => ['-e', '']) },
    { Command: 'doctor URL' },
    { Command: 'allow' },
  ]
  for (const [column, hosts] of Object.entries({ 'no settings': [], '4,000 hosts': LONG_LISTS.allowHosts.slice(96) })) {
    writeFileSync(
      install.patchFile,
      `- id: ${ROW}\n  config:\n    allowHosts:\n${hosts.map(host => `      - ${host}\n`).join('')}`,
    )
    rows[1][column] = await measureMedian(() => [cli, 'doctor', 'a.pages.com'])
    rows[2][column] = await measureMedian(round => [cli, 'allow', `new-${round}.lan`])
  }
  printTable('The command: median ms', rows)
}

export async function measureClassify() {
  const dsh = await startContender(DEFAULT)
  const rows = []
  for (const [Config, options] of Object.entries({ none: {}, 'Guard, 4,096 ranges': { config: MANY_RANGES } })) {
    for (const family of [4, 6]) {
      for (const count of options.config ? [10_000] : [1, 10_000]) {
        const [baseline, ours] = await dsh.run(timeClassify, {
          native: join(dsh.install.packageDirectory, 'native.js'),
          ipaddrPath: IPADDR,
          family,
          count,
          ...options,
        })
        rows.push({
          Config,
          Addresses: `${count.toLocaleString('en')} IPv${family}`,
          'ipaddr.js 2.5': baseline,
          classify: ours,
          'times faster': baseline / ours,
        })
      }
    }
  }
  printTable('classify: ns for each call', rows)
  await dsh.stop()
}

export async function measureBoot() {
  const install = createHome()
  const empty = {
    insert: [{ id: 'empty', name: fileURLToPath(new URL('empty-plugin.js', import.meta.url)), disabled: true }],
  }
  const samples = { [ROW]: [], empty: [] }
  for (let round = 0; round < 9; round++) {
    const dsh = await Dsh.start({ install, patch: [{ id: ROW, disabled: true }, empty] })
    await sleep(500)
    for (const id of ['empty', ROW]) {
      samples[id].push(
        await dsh.run(async ({ row }, rowId) => {
          const [started, rss] = [performance.now(), process.memoryUsage.rss()]
          await row(rowId).update({ disabled: null })
          await row(rowId).fiber.await()
          return { ms: performance.now() - started, mib: (process.memoryUsage.rss() - rss) / 2 ** 20 }
        }, id),
      )
    }
    await dsh.stop()
  }
  printTable(
    'Plugin load: import and apply',
    Object.entries(samples).map(([id, all]) => ({
      Plugin: id === ROW ? ROW : 'an empty plugin',
      ms: getMedian(all.map(({ ms }) => ms)),
      MiB: getMedian(all.map(({ mib }) => mib)),
    })),
  )
}
