import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { ROOT } from '../../scripts/shell.js'
import { getDshExecutable } from '../../scripts/tools.js'
import { runCommand } from '../testbed/command.js'
import { createDshEnv, createHome, createTempDirectory, createTerminal } from '../testbed/install.js'
import { LAN } from '../testbed/testbed.js'
import { PROBES } from '../testbed/proxy.js'
import { describeTestbed, startDsh, testbed } from '../testbed/suite.js'

let install

const runCliWith = (env, ...args) => createTerminal((install ??= createHome()))(args, env)
const runCli = (...args) => runCliWith({}, ...args)
const runOutsideProfile = (...args) => runCommand(process.execPath, [join(ROOT, 'lib/cli/index.js'), ...args])

function writeTempFile(content) {
  const path = join(createTempDirectory('config'), 'cordis.patch.yml')
  writeFileSync(path, content)
  return path
}

describeTestbed('the doctor command', () => {
  test('exits 0 on a healthy network, an unlisted range included, and 1 with no resolver', async () => {
    const healthy = await runCli('doctor')
    assert.match(
      healthy.stdout,
      /^Protected\.\n.*fake IPs from 198\.18\.0\.0\/15\.\n.*reached at its real address[^]*dns\.google\/dns-query: answers in/,
    )
    testbed.setFault('reset')
    const outage = await runCli('doctor')
    assert.match(outage.stdout, /pages can't load[^]*No DNS server answers, so fetches are refused/)
    testbed.reset()
    testbed.proxy.range = '192.18'
    const unknown = await runCli('doctor')
    assert.match(unknown.stdout, /fake IPs from 192\.18\.0\.0\/16 \(detected\)/)
    assert.deepEqual([healthy.code, outage.code, unknown.code], [0, 1, 0])
  })

  test("reports that pages can't load while the HTTP proxy is down, or nothing can verify a name", async () => {
    testbed.proxy.range = undefined
    const runBehind = proxy => runCliWith({ HTTPS_PROXY: proxy }, 'doctor').then(({ stdout }) => stdout)
    assert.match(
      await runBehind('http://127.0.0.1:7890'),
      /^Protected, but pages can't load[^]*The HTTP proxy is unreachable/,
    )
    testbed.setFault('reset')
    assert.match(await runBehind(testbed.httpProxy), /^Protected\.[^]*the system's DNS is used/)
    testbed.proxy.assign('example.com', 'SERVFAIL')
    assert.match(await runBehind(testbed.httpProxy), /^Protected, but pages can't load/)
  })

  test('reports each of these with its own cause and suggested action, and exits 1', async () => {
    const behindProxy = { HTTPS_PROXY: testbed.httpProxy }
    const failDns = () => ['example.com', PROBES].forEach(name => testbed.proxy.assign(name, 'SERVFAIL'))
    const refuseAll = status => (testbed.proxy.getRefusalStatus = () => status)
    for (const [arrange, env, expected] of [
      [failDns, {}, /pages can't load[^]*system's DNS does not answer.*If your proxy has quit/],
      [() => refuseAll(407), behindProxy, /pages can't load[^]*requires a user name and password \(407\)/],
      [
        () => {},
        { all_proxy: 'socks5://127.0.0.1:1080' },
        /bypass your proxy[^]*all_proxy names a SOCKS proxy, which DSH ignores/,
      ],
      [() => refuseAll(403) && failDns(), behindProxy, /pages can't load[^]*fallbackToFakeIp/],
    ]) {
      testbed.reset()
      testbed.proxy.range = undefined
      arrange()
      const { code, stdout } = await runCliWith(env, 'doctor')
      assert.match(stdout, expected)
      assert.equal(code, 1, stdout)
    }
    testbed.reset()
    assert.equal((await runCliWith({ all_proxy: 'socks5://127.0.0.1:1080' }, 'doctor')).code, 0)
  })

  test('knows of a proxy that fakes only some names once it has seen one', async () => {
    testbed.proxy.range = undefined
    testbed.proxy.assign('listed.pages.com', ['198.18.0.9'])
    assert.match((await runCli('doctor', 'listed.pages.com')).stdout, /uses fake IPs from 198\.18\.0\.0\/15/)
  })

  test('takes neither real DNS nor a captive portal for fake-IP DNS', async () => {
    testbed.proxy.range = undefined
    for (const portal of [undefined, [LAN]]) {
      if (portal) testbed.proxy.assign(PROBES, portal)
      const { status } = JSON.parse((await runCli('doctor', '--json')).stdout)
      assert.deepEqual([status.level, status.fakeIp, status.learntPools], ['ok', false, []])
    }
  })

  test('shows the steps for a URL, and exits by its verdict', async () => {
    testbed.publicZone.set('lan.inside.com', [LAN])
    const allowed = await runCli('check', 'https://a.pages.com/path')
    assert.match(
      allowed.stdout,
      /^Allowed a\.pages\.com:443: connects to the real address 93\.184\.216\.34.*\n {2}System DNS: 198\.19.*\n.*DNS server https:\/\/cloudflare.*93\.184\.216\.34/,
    )
    const refused = await runCli('doctor', '--json', 'lan.inside.com')
    assert.equal(JSON.parse(refused.stdout).check.decision.allowEntry, 'lan.inside.com:443')
    assert.deepEqual([allowed.code, refused.code, testbed.dials], [0, 1, []])
  })

  test("reads a profile's patch or JSON, however an editor saved it", async () => {
    const patch =
      '# mine\n- id: web\n  disabled: !!js "!ctx"\n- id: dsh-fakeip-guard\n  config:\n    allowHosts:\n      - localhost:3000\n'
    for (const content of [
      patch,
      `\uFEFF${patch.replaceAll('\n', '\r\n')}`,
      Buffer.from(`\uFEFF${patch}`, 'utf16le'),
      '{\n\t"allowHosts": ["localhost:3000"]\n}',
    ]) {
      const { code, stdout } = await runCli(
        'doctor',
        'http://localhost:3000',
        '--json',
        '--config',
        writeTempFile(content),
      )
      assert.deepEqual([code, JSON.parse(stdout).config.allowHosts], [0, ['localhost:3000']])
    }
  })

  test('exits 2 for bad usage, with the cause on stderr', async () => {
    for (const [args, cause] of [
      [[], /expected "doctor"/],
      [['allow', 'a.lan'], /is in no DSH profile/],
      [['doctor', '--jsno'], /--jsno/],
      [['doctor', 'a.com', 'b.com'], /wrong number of arguments for doctor/],
      [['doctor', 'ftp://a.com'], /not an http or https URL/],
      [['doctor', '--config', '/no/such.yml'], /can't read \/no\/such\.yml/],
      [['doctor', '--config', '/dev/zero'], /larger than 1 MiB/],
      [['doctor', '--config', writeTempFile('- id: [')], /line 1/],
      [['doctor', '--json', '--config', writeTempFile('{ "mode": "atuo" }')], /mode: "atuo" is not auto/],
    ]) {
      const { code, stdout, stderr } = await runOutsideProfile(...args)
      assert.deepEqual([code, stdout], [2, ''], String(args))
      assert.match(stderr, cause)
    }
  })

  test('has --help and --version', async () => {
    assert.match((await runCli('--help')).stdout, /^Usage: dsh-fakeip-guard doctor/)
    assert.equal(
      (await runCli('--version')).stdout.trim(),
      JSON.parse(readFileSync(join(ROOT, 'package.json'))).version,
    )
  })

  test('names the versions and the platform, and claims no protection outside a profile', async t => {
    const ran = createHome()
    const dsh = await startDsh(t, { install: ran })
    const dshVersion = (
      await runCommand(getDshExecutable(), ['--version'], { env: createDshEnv(ran.home) })
    ).stdout.trim()
    const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json')))
    const expected = `Versions: dsh-fakeip-guard ${version}, DSH ${dshVersion}, Node `
    for (const text of [(await createTerminal(ran)(['doctor'])).stdout, (await dsh.runSlashCommand('status')).text]) {
      assert.ok(text.includes(expected) && text.trim().endsWith(`linux-${process.arch}`), text)
    }
    assert.match((await runOutsideProfile('doctor')).stdout, /^No DSH profile was found/)
  })

  test('checks a bare host on both schemes', async () => {
    const config = writeTempFile('{ "allowHosts": ["router.lan:80"] }')
    const { code, stdout } = await runCli('check', 'router.lan', '--config', config)
    assert.match(stdout, /^Allowed router\.lan:80: .*\nRefused router\.lan:443: /)
    assert.equal(code, 0)
  })

  test("a check names the system's DNS when it does not answer", async t => {
    testbed.writeResolvConf('nameserver 127.0.0.53\noptions timeout:30\n')
    testbed.proxy.isHung = true
    const dsh = await startDsh(t)
    const { text } = await dsh.runSlashCommand('check https://a.pages.com/')
    assert.match(text, /^Failed a\.pages\.com:443: the system's DNS does not answer/)
  })
})
