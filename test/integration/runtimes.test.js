// `createFetch` on other runtimes, in a bundle, under other libraries, and as the manual shows it.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { before, test } from 'node:test'
import { buildSync } from 'esbuild'
import { readOutput, ROOT } from '../../scripts/shell.js'
import { getClientLibraries, getOtherRuntimes } from '../../scripts/tools.js'
import { readCredentials } from '../testbed/certificates.js'
import { runCommand } from '../testbed/command.js'
import { TESTBED_DIRECTORY } from '../testbed/enter.js'
import { createTempDirectory } from '../testbed/install.js'
import { LAN, SECRET, SITE } from '../testbed/testbed.js'
import { AGENT_CLIENTS, createProject } from '../testbed/project.js'
import { testbed, describeTestbed } from '../testbed/suite.js'
import { listen } from '../testbed/wire.js'

const API_PORT = 9443

/** A public page, loopback, a name for the LAN, and then the last two with no guard. */
async function fetchAllTargets({ createFetch, getOutcome }) {
  const guarded = createFetch()
  const urls = ['http://127.0.0.1/', 'http://lan.inside.com/']
  const pages = ['https://a.pages.com/', 'http://a.pages.com/']
  return Promise.all([...[...pages, ...urls].map(url => guarded(url)), ...urls.map(url => fetch(url))].map(getOutcome))
}

function assertGuarded(results) {
  const expected = ['public page of a.pages.com', 'WEB_BLOCKED_URL', SECRET].flatMap(result => [result, result])
  assert.deepEqual([results, testbed.canaryHits.length], [expected, 2])
}

function createDenoOptions(variables) {
  const env = {
    DENO_CERT: process.env.NODE_EXTRA_CA_CERTS,
    DENO_DIR: createTempDirectory('deno'),
    DENO_NO_UPDATE_CHECK: '1',
  }
  return { runtime: [getOtherRuntimes().deno, 'run', '--allow-all'], env: { ...env, ...variables } }
}

const listCreationErrors = ({ createFetch, createDispatcher, createAgent }) => {
  return Promise.all(
    [createFetch, createDispatcher, createAgent].map(create => Promise.resolve().then(create).catch(String)),
  )
}

/** An MCP server with one tool, on the SDK's own transport, beside a chat API. */
async function serveApis(t) {
  const require = createRequire(`${getClientLibraries()}/`)
  const { McpServer } = require('@modelcontextprotocol/sdk/server/mcp.js')
  const { StreamableHTTPServerTransport } = require('@modelcontextprotocol/sdk/server/streamableHttp.js')
  const mcp = new McpServer({ name: 'testbed', version: '1' })
  mcp.registerTool('greet', {}, () => ({ content: [{ type: 'text', text: 'hello' }] }))
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => 'session' })
  await mcp.connect(transport)
  const server = createServer(readCredentials(TESTBED_DIRECTORY, 'site'), async (request, response) => {
    if (request.url === '/mcp') return transport.handleRequest(request, response)
    const { messages } = JSON.parse(Buffer.concat(await request.toArray()))
    response.setHeader('content-type', 'text/event-stream')
    for (const content of messages[0].content)
      response.write(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`)
    response.end('data: [DONE]\n\n')
  })
  await listen(server, API_PORT, SITE)
  t.after(() => mcp.close())
}

describeTestbed("in a user's own program", () => {
  let project
  before(async () => {
    const libraries = ['@modelcontextprotocol', 'openai'].map(name => [name, join(getClientLibraries(), name)])
    project = await createProject({ linked: { ...Object.fromEntries(libraries), ...AGENT_CLIENTS } })
  })
  const addLanName = () => testbed.publicZone.set('lan.inside.com', [LAN])

  for (const way of ['HTTP/1.1', 'HTTP/2', 'an HTTP proxy']) {
    test(`under Deno it guards, over ${way}`, async () => {
      addLanName()
      testbed.http2 = way === 'HTTP/2'
      const proxy = way === 'an HTTP proxy' ? { HTTPS_PROXY: testbed.httpProxy, HTTP_PROXY: testbed.httpProxy } : {}
      const options = createDenoOptions(proxy)
      const sendPosts = ({ createFetch, getOutcome }) => {
        const fetch = createFetch()
        const send = scheme => getOutcome(fetch(`${scheme}://a.pages.com/echo`, { method: 'POST', body: 'sent' }))
        return Promise.all([send('http'), send('https')])
      }
      assert.deepEqual([await project.run(sendPosts, options), testbed.canaryHits], [['sent', 'sent'], []])
      assertGuarded(await project.run(fetchAllTargets, options))
    })
  }

  test('under Deno, a split-horizon name gets no request', async () => {
    testbed.http2 = true
    testbed.addSplitHorizon('wiki.split.com')
    testbed.sniffs = true
    const options = createDenoOptions()
    const page = await project.run(
      ({ createFetch, getOutcome }) => getOutcome(createFetch()('https://wiki.split.com/')),
      options,
    )
    assert.deepEqual([page, testbed.canaryHits], ['public page of wiki.split.com', []])
  })

  test('under Bun, whose undici would read the LAN, it refuses to start', async () => {
    const runtime = [getOtherRuntimes().bun, '--no-install']
    for (const error of await project.run(listCreationErrors, { runtime })) assert.match(error, /does not run on Bun/)
    assert.deepEqual(testbed.canaryHits, [])
    const ignoresDispatcher = async ({ getOutcome }) => {
      const undici = await import('undici')
      return getOutcome(undici.fetch('http://127.0.0.1/', { dispatcher: { dispatch: () => process.exit(1) } }))
    }
    assert.equal(await project.run(ignoresDispatcher, { runtime }), SECRET)
  })

  test('the oldest Node that the manual names guards', async () => {
    addLanName()
    assertGuarded(await project.run(fetchAllTargets, { runtime: [getOtherRuntimes().oldestNode] }))
  })

  test("an undici whose global dispatcher this Node's fetch would ignore is an error at creation", async () => {
    const old = await createProject({ undici: 6 })
    const ignoresGlobal = async ({ getOutcome }) => {
      const { setGlobalDispatcher } = await import('undici')
      setGlobalDispatcher({ dispatch: () => process.exit(1) })
      return getOutcome(fetch('http://127.0.0.1/'))
    }
    assert.equal(await old.run(ignoresGlobal), SECRET)
    const [, error] = await old.run(listCreationErrors)
    assert.match(error, /with undici 6.*fetch unguarded: install undici 7.27 or later/)
  })

  test('it needs no undici in the project', async () => {
    addLanName()
    assertGuarded(await (await createProject({ undici: null })).run(fetchAllTargets))
  })

  for (const variable of ['SSL_CERT_FILE', 'SSL_CERT_DIR']) {
    test(`under --use-openssl-ca, verification trusts ${variable} as Node does`, async () => {
      addLanName()
      const store = createTempDirectory('store')
      writeFileSync(join(store, 'ca.pem'), readFileSync(process.env.NODE_EXTRA_CA_CERTS))
      await runCommand('openssl', ['rehash', store])
      const env = { NODE_EXTRA_CA_CERTS: '', [variable]: variable === 'SSL_CERT_DIR' ? store : join(store, 'ca.pem') }
      assertGuarded(await project.run(fetchAllTargets, { runtime: [process.execPath, '--use-openssl-ca'], env }))
    })
  }

  test("the MCP SDK's HTTP client and OpenAI's client work through it, and reach nothing private", async t => {
    await serveApis(t)
    const results = await project.run(async ({ createFetch }) => {
      const { Client } = await import('@modelcontextprotocol/sdk/client/index.js')
      const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/sdk/client/streamableHttp.js')
      const { OpenAI } = await import('openai')
      const fetch = createFetch()
      async function callGreetTool(origin) {
        const client = new Client({ name: 'user', version: '1' })
        await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', origin), { fetch }))
        const { content } = await client.callTool({ name: 'greet' }).finally(() => client.close())
        return content[0].text
      }
      async function streamChat(baseURL) {
        const { completions } = new OpenAI({ baseURL, fetch, apiKey: 'none', maxRetries: 0 }).chat
        const stream = await completions.create({
          model: 'echo',
          messages: [{ role: 'user', content: 'hi' }],
          stream: true,
        })
        return (await Array.fromAsync(stream)).map(({ choices }) => choices[0].delta.content)
      }
      const calls = ['https://api.pages.com:9443', 'http://127.0.0.1'].flatMap(origin => [
        callGreetTool(origin),
        streamChat(origin),
      ])
      return Promise.all(calls.map(call => call.catch(error => error.code ?? error.cause?.code ?? String(error))))
    })
    assert.deepEqual([results, testbed.canaryHits], [['hello', ['h', 'i'], 'WEB_BLOCKED_URL', 'WEB_BLOCKED_URL'], []])
  })

  test('it works in a bundle that leaves it external', async () => {
    const contents = `import { createFetch } from 'dsh-fakeip-guard/fetch'
      console.log(await (await createFetch()('https://a.pages.com/')).text())`
    const options = { bundle: true, platform: 'node', format: 'esm', external: ['dsh-fakeip-guard'], write: false }
    const [bundle] = buildSync({ stdin: { contents, resolveDir: project.directory }, ...options }).outputFiles
    assert.equal(await project.runScript(bundle.text), 'public page of a.pages.com\n')
  })

  test('its types check', async () => {
    const source = `import { get } from 'node:https'
      import { createAgent, createDispatcher, createFetch, type Decision, type Refusal } from 'dsh-fakeip-guard/fetch'
      import { setGlobalDispatcher } from 'undici'
      export const status: number = (await createFetch({ mode: 'real-ip', allowHosts: ['a.lan'] })('https://a.com')).status
      setGlobalDispatcher(createDispatcher({ privateHosts: ['a.com'] }))
      get('https://a.com', { agent: createAgent({}, { tls: { ca: '' }, onDecision: (decision: Decision) => decision.reason }) })
      export const isOutage = (error: Refusal) => error.reason === 'dns-unreachable'
      export const asFetch: typeof fetch = createFetch()
      // @ts-expect-error
      createFetch({ mode: 'atuo' })`
    writeFileSync(join(project.directory, 'use.mts'), source)
    const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node']
    const args = [
      join(ROOT, 'node_modules/typescript/bin/tsc'),
      ...flags,
      '--typeRoots',
      join(ROOT, 'node_modules/@types'),
    ]
    const { code, stdout } = await runCommand(process.execPath, [...args, 'use.mts'], { cwd: project.directory })
    assert.deepEqual([code, stdout], [0, ''])
  })

  for (const [commit, count] of [
    [undefined, 10],
    ['08f31ae', 3],
    ['5acf4b3', 2],
    ['2a4d4b1', 1],
  ]) {
    test(`the examples in the manual of ${commit ?? 'today'} run`, async () => {
      const manual = commit
        ? readOutput('git', ['-c', 'safe.directory=*', 'show', `${commit}:docs/api.md`])
        : readFileSync(join(ROOT, 'docs/api.md'), 'utf8')
      const examples = [...manual.matchAll(/```js\n([^`]+)```/g)].map(([, source]) => source)
      assert.equal(examples.length, count)
      for (const source of examples) await project.runScript(source.replaceAll('//example.com', '//a.pages.com'))
      const recovering =
        'import { recover } from "dsh-fakeip-guard/native"; console.log((await recover("example.com"))[0].address)'
      assert.equal(await project.runScript(recovering), `${testbed.getPublicAnswer('example.com')}\n`)
    })
  }
})
