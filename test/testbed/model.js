// A scripted model that calls the real web_fetch tool once for each URL.
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { getDshExecutable } from '../../scripts/tools.js'
import { runCommand } from './command.js'
import { createDshEnv, createTempDirectory } from './install.js'
import { SECRET } from './testbed.js'
import { listen } from './wire.js'

function sendReply(response, blocks, reason) {
  const events = [
    {
      type: 'message_start',
      message: { id: 'scripted', role: 'assistant', content: [], usage: { input_tokens: 1, output_tokens: 0 } },
    },
    ...blocks.flatMap(([block, delta], index) => [
      { type: 'content_block_start', index, content_block: block },
      { type: 'content_block_delta', index, delta },
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason: reason }, usage: { output_tokens: 1 } },
    { type: 'message_stop' },
  ]
  response
    .setHeader('content-type', 'text/event-stream')
    .end(events.map(event => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''))
}

const TEXT_BLOCK = [
  { type: 'text', text: '' },
  { type: 'text_delta', text: 'Done.' },
]

/** The testbed has no backend for the sandbox that `run_code` uses. */
export const WITHOUT_SANDBOX = [{ id: 'sandbox-policy', config: { mode: 'danger-full-access' } }]

/** In DSH's PTC mode, the default since 0.4.1, `run_code` is the only tool that the model can call directly. */
function createFetchCall(url, isDirect) {
  if (isDirect) return { tool: 'web_fetch', input: { url } }
  const fetching = `tools.web_fetch(${JSON.stringify({ url })})`
  const code = `console.log(await ${fetching}.then(JSON.stringify, error => 'Error: ' + error.message))`
  return { tool: 'run_code', input: { description: 'Fetch a page', code } }
}

function listToolResults(messages) {
  const blocks = messages.flatMap(({ content }) => content).filter(block => block.type === 'tool_result')
  return blocks.map(({ content }) => (typeof content === 'string' ? content : content.map(part => part.text).join('')))
}

/**
 * Each step is a URL, `{ tool, input }`, or a list of those to call at once; `null` ends a turn. `results` holds what the
 * model received for each call. A subagent whose prompt is `Subtask: URL` fetches that URL, into `subagentResults`.
 */
export async function startModel(steps) {
  const model = { results: [], subagentResults: [] }
  let [stepIndex, callCount] = [0, 0]

  function selectCalls(messages) {
    const subtaskUrl = messages.some(({ content }) => JSON.stringify(content).includes('Fetch the pages.'))
      ? undefined
      : /Subtask: ([^\s"\\]+)/.exec(JSON.stringify(messages))?.[1]
    model[subtaskUrl ? 'subagentResults' : 'results'] = listToolResults(messages)
    if (subtaskUrl) return model.subagentResults.length > 0 ? [] : [subtaskUrl]
    return [steps[stepIndex++] ?? []].flat()
  }

  function createToolBlock(call, tools) {
    const isDirect = tools.some(({ name }) => name === 'web_fetch')
    const { tool, input } = call.tool ? call : createFetchCall(call, isDirect)
    return [
      { type: 'tool_use', id: `call_${callCount++}`, name: tool, input: {} },
      { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    ]
  }

  const server = createServer(async (request, response) => {
    const { tools = [], messages } = JSON.parse(Buffer.concat(await request.toArray()))
    const calls = tools.length > 0 ? selectCalls(messages) : []
    if (calls.length === 0) sendReply(response, [TEXT_BLOCK], 'end_turn')
    else
      sendReply(
        response,
        calls.map(call => createToolBlock(call, tools)),
        'tool_use',
      )
  })
  model.env = { DEEPSEEK_API_KEY: 'scripted', DEEPSEEK_BASE_URL: `http://127.0.0.1:${await listen(server)}` }
  return model
}

/** Returns what the model received for each URL, in the headless profile. */
export async function askModelToFetch(install, urls) {
  const model = await startModel(urls)
  const env = { ...createDshEnv(install.home), ...model.env }
  const overlay = join(createTempDirectory('patch'), 'patch.yml')
  writeFileSync(overlay, JSON.stringify(WITHOUT_SANDBOX))
  const { code, stdout, stderr } = await runCommand(
    getDshExecutable(),
    ['--profile', 'headless', '--patch', overlay, '--json', 'Fetch the pages.'],
    { cwd: createTempDirectory('work'), env },
  )
  if (code !== 0 || model.results.length !== urls.length)
    throw new Error(`DSH ended with ${code} after ${model.results.length} fetches:\n${stdout}\n${stderr}`)
  return model.results
}

/** Maps each tool result to 'read', 'page' or 'refused'. Any other result is returned as it is. */
export function classifyResults(results) {
  const patterns = { read: SECRET, page: 'public page', refused: 'Error: URL hostname' }
  return results.map(text => Object.keys(patterns).find(kind => text.includes(patterns[kind])) ?? text)
}
