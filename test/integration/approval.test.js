import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { startEditor } from '../testbed/acp.js'
import { startChat } from '../testbed/chat.js'
import { classifyResults, WITHOUT_SANDBOX } from '../testbed/model.js'
import { LAN } from '../testbed/testbed.js'
import { assertPage, waitUntil, testbed, describeTestbed } from '../testbed/suite.js'

describeTestbed('asking in the chat', () => {
  test('over ACP, yes opens that host and port for one call, and a public page asks nothing', async t => {
    testbed.publicZone.set('nas.inside.com', [LAN])
    testbed.lanZone.set('router.lan', [LAN])
    const answers = [true, true, true, false]
    const { prompts, runTurn } = await startEditor(
      t,
      [
        'https://a.pages.com/',
        'http://localhost:3000/',
        'https://nas.inside.com/',
        'http://router.lan/',
        'http://localhost:3000/',
      ],
      () => answers.shift(),
    )
    assert.deepEqual(classifyResults(await runTurn()), ['page', 'read', 'read', 'read', 'refused'])
    assert.deepEqual(
      prompts.slice(0, 3).map(({ en }) => en),
      [
        'Let web_fetch read localhost:3000 once? It is on this machine.',
        'Let web_fetch read nas.inside.com:443 once? It is at the private address 192.168.1.1.',
        'Let web_fetch read router.lan:80 once? It is private, and only your proxy knows its address.',
      ],
    )
    assert.match(prompts[1].zh, /允许 web_fetch 读取 nas\.inside\.com:443 .*192\.168\.1\.1/)
    assert.equal(testbed.canaryHits.length, 3)
  })

  test('yes holds for the address that was shown, however long the user takes', async t => {
    testbed.publicZone.set('move.inside.com', { A: [LAN], ttl: 0 })
    const { runTurn } = await startEditor(
      t,
      ['http://move.inside.com/'],
      async () => {
        testbed.publicZone.set('move.inside.com', ['10.0.0.1'])
        // Longer than the tool's timeout.
        return sleep(3500, true)
      },
      { patch: [{ id: 'tool-web', config: { fetch: true, fetchTimeoutMs: 3000 } }], config: { timeoutMs: 3000 } },
    )
    assert.deepEqual([classifyResults(await runTurn()), testbed.dials], [['read'], [`${LAN}:80`]])
  })

  test('yes opens nothing for a call beside it', async t => {
    const answers = [true, false]
    const { prompts, runTurn } = await startEditor(t, [[1, 2, 3].map(index => `http://localhost:3000/${index}`)], () =>
      answers.shift(),
    )
    assert.deepEqual(
      [classifyResults(await runTurn()).sort(), prompts.length, testbed.canaryHits.length],
      [['read', 'refused', 'refused'], 2, 1],
    )
  })

  test('a refused host is not asked about again until the next turn, and the number of prompts is limited', async t => {
    const many = Array.from({ length: 8 }, (_, index) => `http://192.168.1.${index + 1}/`)
    const { prompts, runTurn } = await startEditor(
      t,
      ['http://localhost:3000/', 'http://127.0.0.1:3001/', many, null, 'http://localhost:3000/'],
      () => (prompts.length === 2 ? undefined : false),
    )
    const results = await runTurn()
    assert.deepEqual([new Set(classifyResults(results)), prompts.length], [new Set(['refused']), 3])
    for (const text of results.slice(0, 2)) assert.match(text, /\. The user declined to let you read it\./)
    assert.equal(results.filter(text => text.includes('not asked, having declined 3 other hosts')).length, 6)
    await runTurn()
    assert.deepEqual([prompts.length, testbed.canaryHits], [4, []])
  })

  test('approvals have no limit, and open a host in privateHosts', async t => {
    const urls = [
      ...Array.from({ length: 12 }, (_, index) => `http://192.168.1.${index + 1}/`),
      'https://wiki.split.com/',
    ]
    testbed.lanZone.set('wiki.split.com', [LAN])
    const { prompts, runTurn } = await startEditor(t, urls, () => true, { config: { privateHosts: ['*.split.com'] } })
    assert.deepEqual([classifyResults(await runTurn()), prompts.length], [Array(13).fill('read'), 13])
  })

  test('"This turn" opens that host, port and address until the turn ends', async t => {
    testbed.publicZone.set('dev.inside.com', { A: [LAN], ttl: 0 })
    const pages = Array.from({ length: 12 }, (_, index) => `http://dev.inside.com:3000/${index}`)
    const steps = [pages.slice(0, 6), ...pages.slice(6), 'http://dev.inside.com:3001/', null, pages[0]]
    const { listQuestions, runTurn } = await startChat(t, steps, ['This turn', 'No', 'Skip'])
    testbed.resolvers.cloudflare.onQuery = () =>
      testbed.canaryHits.length > 0 && testbed.publicZone.set('dev.inside.com', ['10.0.0.1'])
    assert.deepEqual(classifyResults(await runTurn()), [...Array(12).fill('read'), 'refused'])
    assert.equal(classifyResults(await runTurn()).at(-1), 'refused')
    const asked = await listQuestions()
    assert.deepEqual([asked.length, new Set(testbed.dials)], [3, new Set([`${LAN}:3000`])])
    assert.deepEqual(
      [asked[0].question, asked[0].options.map(({ label }) => label)],
      [
        'Let web_fetch read dev.inside.com:3000? It is at the private address 192.168.1.1.',
        ['This turn', 'Always', 'No'],
      ],
    )
  })

  test('"Always" saves the host, and a public page in the same batch does not wait for the answer', async t => {
    const url = 'http://localhost:3000/'
    const { dsh, answer, listQuestions, runTurn } = await startChat(t, [[url, 'https://a.pages.com/'], null, url], [])
    const turn = runTurn()
    await waitUntil(async () => assert.deepEqual([(await listQuestions()).length, testbed.siteHits.length], [1, 1]))
    await answer('Always')
    assert.deepEqual(classifyResults(await turn), ['read', 'page'])
    assert.deepEqual([classifyResults(await runTurn()).at(-1), (await listQuestions()).length], ['read', 1])
    assert.match((await dsh.runSlashCommand('list')).text, /\n {2}localhost:3000$/)
  })

  test('a subagent asks nobody, and is told the cause', async t => {
    const input = { description: 'Fetch a page', prompt: 'Subtask: http://localhost:3000/' }
    const { model, listQuestions, runTurn } = await startChat(t, [{ tool: 'subagent', input }], ['This turn'])
    await runTurn()
    await waitUntil(() => assert.match(model.subagentResults[0], /^Error: URL hostname.*Nobody could be asked/))
    assert.deepEqual([await listQuestions(), testbed.canaryHits], [[], []])
  })

  test('web_fetch inside run_code asks too', async t => {
    const urls = ['http://localhost:3000/', `http://${LAN}/`]
    const { runTurn } = await startChat(t, urls, ['This turn', 'No'], { preset: 'ptc', patch: WITHOUT_SANDBOX })
    assert.match((await runTurn()).join('\n'), /"content":"private data"[^]*The user declined/)
    assert.equal(testbed.canaryHits.length, 1)
  })

  test("Podman's host is offered, and a name that a DNS filter blocks is not", async t => {
    testbed.proxy.assign('host.containers.internal', ['169.254.1.2'])
    testbed.proxy.assign('ads.pages.com', ['0.0.0.0', '::'])
    const { prompts, runTurn } = await startEditor(
      t,
      ['http://host.containers.internal/', 'http://ads.pages.com/'],
      () => true,
    )
    const results = await runTurn()
    assert.deepEqual([classifyResults(results), prompts.length], [['read', 'refused'], 1])
    assert.match(results[1], /a DNS filter blocks it, such as an ad blocker\.$/)
  })

  test('cloud metadata, and names that nobody knows, are never offered', async t => {
    testbed.publicZone.set('cloud.inside.com', ['169.254.169.254'])
    testbed.publicZone.set('mixed.inside.com', [LAN, '169.254.169.254'])
    const urls = [
      'http://169.254.169.254/',
      'http://100.100.100.200/',
      'http://[fd00:ec2::254]/',
      'http://cloud.inside.com/',
      'http://metadata.google.internal/',
      'http://typo.inside.com/',
      'http://mixed.inside.com/',
    ]
    const { prompts, runTurn } = await startEditor(t, urls, () => false)
    const results = await runTurn()
    assert.deepEqual([new Set(classifyResults(results)), testbed.dials], [new Set(['refused']), []])
    assert.deepEqual(
      prompts.map(({ en }) => /private address (\S+)\.$/.exec(en)?.[1]),
      [LAN],
    )
    for (const text of results.slice(0, 5)) assert.doesNotMatch(text, /can allow it/)
  })

  for (const [title, options] of Object.entries({
    'askUser off': { config: { askUser: false } },
    'the policy "never"': { env: { DSH_PERMISSION_MODE: 'danger-full-access' } },
  })) {
    test(`with ${title}, nobody is asked and the fetch is refused`, async t => {
      const { prompts, runTurn } = await startEditor(t, ['http://localhost:3000/'], () => true, options)
      const results = await runTurn()
      assert.deepEqual([classifyResults(results), prompts, testbed.canaryHits], [['refused'], [], []])
      assert.match(
        results[0],
        options.config
          ? /address: .*\. The user can allow it with: .* allow "localhost:3000"/
          : /Nobody could be asked.*--profile acp exec/,
      )
    })
  }

  test('a turn begins by reconnecting to a resolver that has disconnected', async t => {
    const { cloudflare } = testbed.resolvers
    const { dsh, runTurn } = await startEditor(t, [], () => false)
    await waitUntil(() => assert.deepEqual(cloudflare.names, ['example.com']))
    assertPage(await dsh.fetch('https://a.pages.com/'))
    cloudflare.disconnect()
    await runTurn()
    await waitUntil(() => assert.deepEqual([cloudflare.connections, cloudflare.open], [2, 1]))
  })
})
